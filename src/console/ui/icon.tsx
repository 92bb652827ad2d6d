import type { JSX } from "preact";

const PATHS = {
  alert: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
  bell: "M2.8 11.5 4 9.5v-3a4 4 0 0 1 8 0v3l1.2 2zM6.5 13.8h3",
  bellOff: "M2.8 11.5 4 9.5v-3a4 4 0 0 1 8 0v3l1.2 2zM6.5 13.8h3M2 2l12 12",
  branch: "M4.5 2v8.5M4.5 10.5a1.75 1.75 0 1 0 .01 0M11.5 2.5a1.75 1.75 0 1 0 .01 0M11.5 6c0 3-2.5 4-5.4 5.5",
  chat: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  check: "m3 8.5 3.2 3L13 4.5",
  chevron: "m6 3.5 4.5 4.5L6 12.5",
  cross: "m4 4 8 8M12 4l-8 8",
  diff: "M8 2.5v7M4.5 6h7M4.5 13h7",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  fence:
    "M2.5 14V4.5L4.5 2l2 2.5V14zM9.5 14V4.5l2-2.5 2 2.5V14zM1 7h1.5M6.5 7h3M13.5 7H15M1 11h1.5M6.5 11h3M13.5 11H15",
  file: "M3.5 1.8h5.5l3.5 3.5v8.9h-9zM9 1.8v3.5h3.5",
  flag: "M3.5 14V2.5M3.5 3h9l-2 3 2 3h-9",
  folder: "M1.8 3.2h4.4l1.5 1.8h6.5v7.8H1.8z",
  globe: "M8 2a6 6 0 1 0 .01 0M2 8h12M8 2c-3 3-3 9 0 12 3-3 3-9 0-12",
  link: "M3 3v4.5a2.5 2.5 0 0 0 2.5 2.5H13M10 7l3 3-3 3",
  moon: "M13.5 9.5a5.8 5.8 0 0 1-7-7 5.8 5.8 0 1 0 7 7",
  pulse: "M1.5 8h3l2-5 3 10 2-5h3",
  refresh: "M13.3 9.5a5.5 5.5 0 1 1-1.1-5.1L13.5 6M13.5 2.5V6H10",
  sun: "M8 5.3a2.7 2.7 0 1 0 .01 0M8 1.3v1.4M8 13.3v1.4M1.3 8h1.4M13.3 8h1.4M3.3 3.3l1 1M11.7 11.7l1 1M3.3 12.7l1-1M11.7 4.3l1-1",
  terminal: "m3 4.5 3.5 3.5L3 11.5M8.5 12H13",
};
export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
