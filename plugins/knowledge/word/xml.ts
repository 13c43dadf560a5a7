export function childrenOf(parent: Element | undefined, name?: string): Element[] {
  const nodes = Array.from(parent?.childNodes ?? []) as Element[];
  return nodes.filter(({ localName }) => name ? localName === name : localName);
}

/** The first element down a path of names, which ignores their prefixes. */
export function find(parent: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((element, name) => childrenOf(element, name).at(0), parent);
}

export function attributeOf(element: Element | undefined, name: string): string | undefined {
  return element?.getAttributeNodeNS(element.namespaceURI, name)?.value;
}

/** Word keeps each setting in the `val` of an element. */
export function valueAt(parent: Element | undefined, ...path: string[]): string | undefined {
  return attributeOf(find(parent, ...path), "val");
}

export function isWithin(element: Element, name: string): boolean {
  const parent = element.parentNode as Element | null;
  return parent !== null && (parent.localName === name || isWithin(parent, name));
}
