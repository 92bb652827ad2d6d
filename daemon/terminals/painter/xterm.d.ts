// `tsconfig.node.json` puts this in place of the browser's xterm, which the serializer's types import.
// That would bring the DOM's types into all of the Node code.
export * from "@xterm/headless";
