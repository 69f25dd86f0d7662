import "./editing.js";
import "./keys.js";
import "./menus.js";
import "./searching.js";
import "./selection.js";
import "./uploads.js";
import "./viewing.js";
import { start } from "./navigation.js";

start();
