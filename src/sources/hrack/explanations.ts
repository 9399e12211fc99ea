/** What to tell the user about the states that HRack's bridge cannot get a tab out of. */

export const deadEnd = (failure = 'The turn failed.'): string =>
  `${failure.replace(/\.?$/, '.')} HRack takes no more messages for this tab until a turn typed in HRack succeeds.`;

/** HRack reports that it could not read a conversation as if the turn had failed. */
function whyUnread(failure: string): string {
  if (!/exceeds limit/.test(failure)) return `HRack could not read this conversation (${failure}).`;
  return 'HRack cannot read a conversation over 1 MiB; /new in the tab starts one that it can.';
}

export const unreadRequest = (failure?: string): string =>
  `Answer this tab in HRack. ${failure ? whyUnread(failure) : 'Its request did not reach Patchbay.'}`;

export const unreadAnswer = (failure: string): string =>
  `The turn ended, and its answer is only in HRack. ${whyUnread(failure)}`;

export const SILENT = 'HRack has heard nothing from this turn for five minutes. It may still be running.';

export const UNCONTROLLED =
  'HRack has no control over OpenCode in this tab, which happens when OpenCode is slow to start. ' +
  'Type in the tab in HRack, or close it and open another.';

export const NOT_OPENCODE_2 =
  'The likely cause is OpenCode 2.x, which HRack cannot host: give HRack an OpenCode 1.x installation.';

export function whyNotCreated(folder: string, refusal: string): string {
  if (/ENOENT/.test(refusal)) return `HRack cannot find the folder ${folder}.`;
  const failed = `No tab was opened in ${folder}. ${refusal.replace(/\.?$/, '.')}`;
  return /tab to register|exit/i.test(refusal) ? `${failed} ${NOT_OPENCODE_2}` : failed;
}
