import type { Reply } from '../../model/reply.ts';
import { post } from '../connection.ts';

interface Props {
  requestId: string;
  reply: Reply;
  label: string;
  isPrimary?: boolean;
  isDisabled?: boolean;
}

export function ReplyButton({ requestId, reply, label, isPrimary, isDisabled }: Props) {
  return (
    <button
      type="button"
      class={isPrimary ? undefined : 'secondary'}
      disabled={isDisabled}
      onClick={() => post({ type: 'reply', requestId, reply })}
    >
      {label}
    </button>
  );
}
