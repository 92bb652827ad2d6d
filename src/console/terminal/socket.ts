import { createClient } from "../../client/client.ts";
import { signedIn } from "../state/account.ts";

export async function openSocket(sandbox: string, id: string): Promise<WebSocket> {
  // A proxy that hides Authorization in its logs may not hide a subprotocol, so the token itself is not put there.
  const { ticket: token } = await signedIn().paddock.sandbox(sandbox).createTerminalTicket({ id });
  const { url, protocols } = createClient({ url: location.origin, token }).sandbox(sandbox).terminalAddress({ id });
  return Object.assign(new WebSocket(url, protocols), { binaryType: "arraybuffer" });
}
