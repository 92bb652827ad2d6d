import type { Images } from "../../protocol/sessions/turn.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { ConversationTable } from "./conversation-table.ts";

/** Sends what is too large to travel with a turn: its images, and the conversation if this container lacks it. */
export async function prepareDaemon(
  daemon: DaemonClient,
  conversations: ConversationTable,
  session: string,
  images: Images,
): Promise<void> {
  if (!(await daemon.call("agents/hasConversation", { session })))
    for (const page of conversations.pages(session)) await daemon.call("agents/loadConversation", { session, ...page });
  if (images.length > 0) await daemon.call("agents/images", { session, images });
}
