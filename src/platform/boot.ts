import { uptime } from 'node:os';

export const isBeforeBoot = (time: number): boolean => time < Date.now() - uptime() * 1000;
