// VS Code takes long to start, so all scenarios share one, in this order.
import "./vscode/first-launch.ts";
import "./vscode/composing.ts";
import "./vscode/active-file.ts";
import "./vscode/approvals.ts";
import "./vscode/editor.ts";
import "./vscode/codebase.ts";
import "./vscode/project.ts";
import "./vscode/phone.ts";
import "./vscode/link.ts";
import "./vscode/windows.ts";
