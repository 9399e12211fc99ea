/** Of the read-only sides of diffs. The manifest puts Allow and Deny on those of a proposal. */
export const SCHEMES = {
  review: 'patchbay-review',
  proposal: 'patchbay-proposal',
  conflict: 'patchbay-conflict',
};
