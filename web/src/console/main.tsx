/** Starts the console. */

import "./ui/theme.css";
import "./ui/ui.css";
import { createRoot } from "react-dom/client";
import { Console } from "./shell/console";

createRoot(document.getElementById("console") as HTMLElement).render(<Console />);
