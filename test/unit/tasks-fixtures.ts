export const order = (title, more = {}) => ({
  folder: '/project',
  title,
  prompt: title,
  files: [],
  access: 'edit',
  timeoutMinutes: 30,
  ...more,
});
