import { startHrack } from '../../test/rig/hrack/index.ts';
import { startModel } from '../../test/rig/model.ts';
import { OPENCODE, type Sandbox } from '../../test/rig/sandbox.ts';
import { demoSteps } from './steps.ts';

/** What an editor is opened with. */
export interface Stage {
  env: NodeJS.ProcessEnv;
  settings: object;
  end?(): Promise<void>;
}

export async function stageDemo(
  sandbox: Sandbox,
  folder: string,
  usersEnv: NodeJS.ProcessEnv,
): Promise<Stage> {
  const improvise = () => demoSteps(folder);
  const model = await startModel(improvise);
  sandbox.useModel(model.url);
  const hrack = await startHrack(sandbox, { improvise, outputOf: () => '(The stand-in runs no commands.)' });
  hrack.openTab({ folder, name: 'Demo tab (stand-in HRack)' });

  // A desktop editor needs the real home and runtime folders to reach the screen and the key chain.
  const { HOME, USERPROFILE, XDG_RUNTIME_DIR, PATH } = usersEnv;
  const standIn = { HRACK_BRIDGE_SOCKET: hrack.socket, HRACK_BRIDGE_TOKEN: hrack.token };
  return {
    env: { ...sandbox.env, ...standIn, HOME, USERPROFILE, XDG_RUNTIME_DIR, PATH },
    settings: {
      'window.title': 'Patchbay demo: scripted model, stand-in HRack',
      'patchbay.opencode.path': OPENCODE[1],
    },
    async end() {
      model.stop();
      await hrack.stop();
    },
  };
}
