import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/**
 * Tells the windows that are alive from those that left tasks behind. A process id alone will not do,
 * as it is given out again after a restart. So a window also holds a port open, and says nothing on it.
 */
export class Presence {
  readonly #sockets = new Set<Socket>();
  readonly #door = createServer((socket) => this.#hold(socket)).unref();
  /** This window's name among the others. */
  readonly name = once(this.#door.listen(0, '127.0.0.1'), 'listening').then(
    () => `${process.pid}-${(this.#door.address() as AddressInfo).port}`,
  );

  /** Whether that window is alive. If so, `onGone` is called when it no longer is. */
  async watch(name: string, onGone: () => void): Promise<boolean> {
    const [pid = 0, port = 0] = name.split('-').map(Number);
    try {
      process.kill(pid, 0);
      const socket = this.#hold(connect(port, '127.0.0.1'));
      await once(socket, 'connect');
      socket.on('close', () => this.#door.listening && onGone());
      return true;
    } catch {
      return false;
    }
  }

  leave(): void {
    this.#door.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #hold(socket: Socket): Socket {
    this.#sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
    return socket.resume().unref();
  }
}
