const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z';
const TRIANGLE = 'M8 2l6.5 11.5h-13zM8 6.5v3.5M8 11.6v.1';

const PATHS = {
  queued: `${RING}M8 4.5V8l2.5 1.5`,
  working: 'M8 1.75A6.25 6.25 0 1 1 1.75 8',
  'needs-you': 'M3 11.5h10l-1.25-2V6.25a3.75 3.75 0 0 0-7.5 0V9.5zM6.5 13.75h3',
  idle: RING,
  done: 'M3 8.5l3.25 3.25L13 4.5',
  failed: 'M4 4l8 8M12 4l-8 8',
  stopped: `${RING}M6 6h4v4H6z`,
  interrupted: TRIANGLE,
  incomplete: TRIANGLE,
  remove: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  apply: 'M2.5 5.5h10L10 3M13.5 10.5h-10L6 13',
  insert: 'M2 8h8M7 5l3 3l-3 3M13.5 3v10',
  send: 'M8 13.5v-11M3.5 7L8 2.5L12.5 7',
  copy: 'M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
