import { render } from "preact";
import { App } from "./app.tsx";
import { dropStrayClicks } from "./pointer.ts";

dropStrayClicks();
render(<App />, document.body.appendChild(document.createElement("div")));
