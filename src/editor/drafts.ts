export { Drafts } from '../compose/drafts.ts';
