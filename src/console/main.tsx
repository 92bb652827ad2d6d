import { render } from "preact";
import { App } from "./app.tsx";
import { restoreSignIn } from "./state/account.ts";

await restoreSignIn();
render(<App />, document.body);
