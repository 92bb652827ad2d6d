import type { Excerpt } from "../../objects/transcripts.ts";
import type { ConversationEntry } from "../../protocol/daemon/conversation.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { MIB } from "../../protocol/limits/units.ts";
import type { Dependencies } from "./dependencies.ts";
import type { SessionStore } from "./session-store.ts";
import type { SessionRecord } from "./session-table.ts";

/** Leaves room for the records of other features. */
const ROOM_BYTES = limits.checkpointRecordBytes - 2 * MIB;

interface SessionsInCheckpoint {
  readonly format: 1;
  readonly sessions: { record: SessionRecord; conversation: ConversationEntry[]; transcript: Excerpt }[];
}

/** Lets a fork of the sandbox go on with its sessions, under the same ids. */
export function addSessionsToCheckpoints(
  { checkpointRecords }: Pick<Dependencies, "checkpointRecords">,
  store: SessionStore,
): void {
  checkpointRecords.add("sessions", {
    pack: () => pack(store),
    unpack(packed, occasion) {
      // After a rollback each session keeps what it has said, and its agent is told what became of the files.
      if (occasion === "rollback") return;
      for (const { record, conversation, transcript } of (packed as SessionsInCheckpoint).sessions) {
        store.sessions.add(record);
        for (const entry of conversation) store.conversations.append(record.id, entry);
        store.transcripts.restore(transcript);
      }
    },
  });
}

/** A checkpoint holds every conversation in full. Transcripts share the room that is left, and keep their newest entries. */
function pack(store: SessionStore): SessionsInCheckpoint {
  let room = ROOM_BYTES;
  const sessions = store.sessions.all().map((record) => {
    room -= JSON.stringify(record).length + store.conversations.bytes(record.id);
    if (room >= 0) return { record, conversation: store.conversations.read(record.id) };
    // Refused here, as all the conversations together might not fit in memory.
    const message = `The sessions' conversations are over the ${ROOM_BYTES} bytes that a checkpoint has for them. Delete some sessions first.`;
    throw new PaddockError("too_large", message);
  });
  const share = largestShare(
    sessions.map(({ record }) => store.transcripts.bytes(record.id)),
    room,
  );
  return {
    format: 1,
    sessions: sessions.map((each) => ({ ...each, transcript: store.transcripts.latest(each.record.id, share) })),
  };
}

/** The largest cap on each of `sizes` under which they fit in `room` together. */
function largestShare(sizes: number[], room: number): number {
  let left = room;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return room;
}
