// Behaviour that every page shares, hooked by data attributes. docs/interface.md lists them.
import "./editor/editor.js";
import "./editor/picker.js";
import "./ui/controls.js";
import "./ui/overlays.js";
import "./ui/progress.js";
import "./ui/requests.js";
import "./ui/rows.js";
import "./ui/search.js";

document.cookie = `hive_time_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;
