import type { Reply } from '../../core/request.ts';
import { post } from '../connection.ts';

interface Props {
  requestId: string;
  reply: Reply;
  label: string;
  isPrimary?: boolean;
  isDisabled?: boolean;
}

export function ReplyButton({ requestId, reply, label, isPrimary, isDisabled }: Props) {
  // The second click of a double click would land on the next request's card, unread.
  const replyOnce = (event: MouseEvent) => event.detail <= 1 && post({ type: 'reply', requestId, reply });
  return (
    <button
      type="button"
      class={isPrimary ? undefined : 'secondary'}
      disabled={isDisabled}
      onClick={replyOnce}
    >
      {label}
    </button>
  );
}
