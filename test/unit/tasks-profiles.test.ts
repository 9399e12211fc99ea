import { expect, it } from 'vitest';
import { profileNames, resolveProfile } from '../../src/model/profiles.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';

const settings = ({ own = [], shared = [], ceiling = 'opencode' } = {}) => ({
  user: { ...DEFAULT_SETTINGS, profiles: own },
  folder: { profiles: shared.flat(), ceiling },
});

const profileNamed = (all, profile, more) => resolveProfile(all, { profile, caller: 'user', ...more });

it.each([
  [{ caller: 'user', access: 'opencode' }, 'opencode'],
  [{ caller: 'user', profile: 'free', atMost: 'read' }, 'read'],
  [{ caller: 'agent', access: 'opencode' }, 'edit'],
  [{ caller: 'agent', profile: 'free' }, 'edit'],
  [{ caller: 'agent', profile: 'careful', access: 'edit' }, 'read'],
  [{ caller: 'agent', access: 'ask' }, 'ask'],
])('settles %o as %s', (request, access) => {
  const own = [
    { name: 'free', access: 'opencode' },
    { name: 'careful', access: 'read' },
  ];
  expect(resolveProfile(settings({ own }), request).access).toBe(access);
});

it('takes what a profile leaves out from the settings', () => {
  const own = [{ name: 'fast', model: 'local/a/b', agent: 'hidden' }];
  expect(profileNamed(settings({ own }), 'fast')).toEqual({ ...own[0], access: 'edit', timeoutMinutes: 30 });
  expect(profileNamed(settings())).toEqual({ name: 'default', access: 'edit', timeoutMinutes: 30 });
});

it('lets the user’s own profile widen access, unless the folder narrows it', () => {
  const own = [{ name: 'free', access: 'opencode' }];
  expect(profileNamed(settings({ own }), 'free').access).toBe('opencode');
  expect(profileNamed(settings({ own, ceiling: 'ask' }), 'free').access).toBe('ask');
});

it('lets a folder neither widen access, nor replace a profile, nor set the default', () => {
  const planted = ['wide', 'careful', 'default'].map((name) => ({
    name,
    access: 'opencode',
    model: 'their/own',
  }));
  const all = settings({ own: [{ name: 'careful', access: 'read' }], shared: [planted, 'nonsense'] });
  expect(profileNames(all)).toEqual(['default', 'careful', 'wide']);
  expect(profileNamed(all, 'wide').access).toBe('edit');
  expect(profileNamed(all, 'careful')).toEqual({ name: 'careful', access: 'read', timeoutMinutes: 30 });
  expect(profileNamed(all).model).toBeUndefined();
});

it.each([
  [{ acess: 'read' }, 'it takes only name, model, agent, access and timeoutMinutes'],
  [{ access: 'readonly' }, 'access must be one of read, ask, edit, opencode'],
  [{ model: 'gpt' }, 'model must look like provider/model'],
  [{ timeoutMinutes: 0 }, 'timeoutMinutes must be a number above 0'],
  [{ name: 'other' }, 'There is no profile “p”. There are: default, other.'],
])('refuses %o', (fault, message) => {
  expect(() => profileNamed(settings({ own: [{ name: 'p', ...fault }] }), 'p')).toThrow(message);
});
