export { Outbox } from '../compose/outbox.ts';
