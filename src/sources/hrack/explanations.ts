import { t } from '../../common/l10n.ts';

/** What to tell the user about the states that HRack's bridge cannot get a tab out of. */

const asSentence = (text: string) => text.replace(/(?<![.。])$/, '.');

export const deadEnd = (failure = t`The turn failed.`): string =>
  t`${asSentence(failure)} HRack takes no more messages for this tab until a turn typed in HRack succeeds.`;

/** HRack reports that it could not read a conversation as if the turn had failed. */
function whyUnread(failure: string): string {
  if (!/exceeds limit/.test(failure)) return t`HRack could not read this conversation (${failure}).`;
  return t`HRack cannot read a conversation over 1 MiB; /new in the tab starts one that it can.`;
}

export const unreadRequest = (failure?: string): string =>
  t`Answer this tab in HRack. ${failure ? whyUnread(failure) : t`Its request did not reach Patchbay.`}`;

export const unreadAnswer = (failure: string): string =>
  t`The turn ended, and its answer is only in HRack. ${whyUnread(failure)}`;

export const SILENT = t`HRack has heard nothing from this turn for five minutes. It may still be running.`;

export const NO_NEWS = t`No news for over five minutes. HRack cannot tell a long turn from a model that hangs, so look at the tab.`;

export const TAB_GONE = t`The tab that asked is no longer open in HRack. Nothing was answered.`;

export const UNCONTROLLED = t`HRack has no control over OpenCode in this tab, which happens when OpenCode is slow to start. Type in the tab in HRack, or close it and open another.`;

export const NOT_OPENCODE_2 = t`The likely cause is OpenCode 2.x, which HRack cannot host: give HRack an OpenCode 1.x installation.`;

export function whyNotCreated(folder: string, refusal: string): string {
  if (/ENOENT/.test(refusal)) return t`HRack cannot find the folder ${folder}.`;
  const failed = t`No tab was opened in ${folder}. ${asSentence(refusal)}`;
  return /tab to register|exit/i.test(refusal) ? `${failed} ${NOT_OPENCODE_2}` : failed;
}
