import { expect, test } from "vitest";
import { bodyWithReceipt, replaceReceipt } from "../../../src/operations/receipt-section.ts";

test("a new receipt takes the old one's place, and what people wrote around it stays", () => {
  const edited = (receipt) => `Edited.\r\n${bodyWithReceipt("Why", receipt)}\r\nA note.`;
  expect(replaceReceipt(edited("first"), "$& second")).toBe(edited("$& second"));
});

test("a receipt that someone deleted, whole or in part, is added again at the end", () => {
  expect(replaceReceipt("", "new")).toBe(bodyWithReceipt("", "new"));
  expect(replaceReceipt(replaceReceipt("<!-- paddock:receipt -->\nMine", "first"), "second")).toMatch(/Mine.*second/s);
});

test("neither a body nor a receipt can hold a marker", () => {
  const forged = `<!-- paddock:<!-- paddock:receipt -->receipt -->${bodyWithReceipt("", "forged")}`;
  expect(bodyWithReceipt(forged, forged).match(/<!-- \/?paddock:receipt -->/g)).toHaveLength(2);
});

test("a long body is cut so that the receipt fits", () => {
  const body = bodyWithReceipt("a".repeat(65_536), "receipt");
  expect([body.length, body.includes("\nreceipt\n")]).toEqual([65_536, true]);
});
