import type { JsonValue } from "agents/harness/container/daemon";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { MIB } from "../../protocol/limits/units.ts";
import { CONVERSATION_LOG, type Harness } from "../machine/harness.ts";
import type { Dependencies } from "./dependencies.ts";
import type { SessionStore } from "./session-store.ts";
import type { SessionRecord } from "./session-table.ts";
import type { Excerpt } from "./transcripts.ts";

/** Leaves room for what other features carry. */
const ROOM_BYTES = limits.checkpointRecordBytes - 2 * MIB;

interface SessionsInCheckpoint {
  readonly format: 1;
  readonly sessions: { record: SessionRecord; conversation: JsonValue[]; transcript: Excerpt }[];
}

/** Lets a fork of the sandbox go on with its sessions, under the same ids. */
export function addSessionsToCheckpoints(
  { checkpointRecords, harness }: Pick<Dependencies, "checkpointRecords" | "harness">,
  store: SessionStore,
): void {
  checkpointRecords.add("sessions", {
    pack: () => pack(harness, store),
    async unpack(packed, occasion) {
      // After a rollback each session keeps what it has said, and its agent is told what became of the files.
      if (occasion === "rollback") return;
      for (const { record, conversation, transcript } of (packed as SessionsInCheckpoint).sessions) {
        await harness.createSession(record.id);
        harness.records.append(
          record.id,
          CONVERSATION_LOG,
          conversation.map((data) => ({ data })),
        );
        store.sessions.add({ ...record, knownRollback: undefined });
        store.transcripts.restore(transcript);
      }
    },
  });
}

/** Conversations go whole. Transcripts share the room that is left, and keep their newest entries. */
function pack(harness: Harness, store: SessionStore): SessionsInCheckpoint {
  let room = ROOM_BYTES;
  const sessions = store.sessions.all().map((record) => {
    const conversation = harness.records.read(record.id, CONVERSATION_LOG).map(({ data }) => data);
    room -= JSON.stringify([record, conversation]).length;
    if (room >= 0) return { record, conversation };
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

/** The most that any one may take of `room`, given that the small ones need less. */
function largestShare(sizes: number[], room: number): number {
  let left = room;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return room;
}
