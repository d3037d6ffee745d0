const paths = {
  menu: "M4 7h16M4 12h16M4 17h10",
  plus: "M12 5v14M5 12h14",
  compose: "M11 5H7a3 3 0 0 0-3 3v9a3 3 0 0 0 3 3h9a3 3 0 0 0 3-3v-4M18 3.5l2.5 2.5-8 8-3.5 1 1-3.5z",
  close: "M6 6l12 12M18 6L6 18",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  stop: "M7 7h10v10H7z",
  chevron: "M9 6l6 6-6 6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  insert: "M3 12h11M10 8l4 4-4 4M19 5v14M17 5h4M17 19h4",
  edit: "M4 20l1-4L16.5 4.5l3 3L8 19z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  retry: "M19 12a7 7 0 1 1-2-5l2 2M19 4v5h-5",
  rewind: "M9 5l-5 5 5 5M4 10h10a5 5 0 0 1 0 10h-3",
  changes: "M6 3h8l4 4v14H6zM12 8v6M9 11h6M9 17h6",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  activeFile: "M6 3h8l4 4v14H6zM9 14l2 2 4-5",
  folder: "M3 6h6l2 2h10v11H3z",
  phone: "M9 3h6a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H9a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM11 18h2",
  home: "M4 11l8-7 8 7M6 10v10h12V10M10 20v-5h4v5",
  server: "M4 5h16v6H4zM4 13h16v6H4zM8 8h0M8 16h0",
  relay:
    "M12 12h0M8.5 8.5a5 5 0 0 0 0 7M15.5 8.5a5 5 0 0 1 0 7M5.5 5.5a9.2 9.2 0 0 0 0 13M18.5 5.5a9.2 9.2 0 0 1 0 13",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
