/**
 * xterm makes `<style>` elements and sets `style` attributes, and has no option for a content
 * security policy, which refuses both. Rather than allow inline styles on the whole page, this
 * gives its sheets the page's nonce and sends its attributes through the CSSOM.
 */
export function admitTerminalStyles(): void {
  const nonce = document.querySelector<HTMLElement>("meta[nonce]")?.nonce;
  const create = document.createElement.bind(document);
  document.createElement = (tag: string, options?: ElementCreationOptions): HTMLElement => {
    const element = create(tag, options);
    if (tag === "style") element.nonce = nonce ?? "";
    if (tag === "span") element.setAttribute = setAttribute;
    return element;
  };
}

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}
