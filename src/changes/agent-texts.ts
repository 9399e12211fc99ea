/** What an agent is told about its edit. It is for a model, so it is not translated. */
export const agentTexts = {
  takenBack: (path: string) =>
    `Patchbay to the agent: your edit of ${path} was taken back. The file is not UTF-8, and the edit would have destroyed or mixed its text outside ASCII. Read it again. Leave that text as it is and add only ASCII, or tell the user that the file needs converting.`,
  lost: (path: string) =>
    `Patchbay to the agent: ${path} has U+FFFD in it. If the file was not UTF-8, your edit destroyed its text outside ASCII. Tell the user.`,
};
