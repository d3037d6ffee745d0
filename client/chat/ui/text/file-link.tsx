import type { ComponentChildren } from "preact";
import { useScreen } from "../context.ts";

interface FileLinkProps {
  path: string;
  line?: number;
  children: ComponentChildren;
}

export function FileLink({ path, line, children }: FileLinkProps) {
  const { can, post } = useScreen();
  if (!can.openFile) return <span>{children}</span>;
  return (
    <button type="button" class="link" title={path} onClick={() => post({ type: "openFile", path, line })}>
      {children}
    </button>
  );
}
