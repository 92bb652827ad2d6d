// The image keeps a snapshot of Node with these loaded. Paddock's own programs start from it, which saves most where
// Node was built without a snapshot of its own: there a git operation takes half as long to begin.
const modules = "child_process crypto events fs/promises net os path readline stream/consumers stream/promises zlib";
for (const name of modules.split(" ")) require(`node:${name}`);
