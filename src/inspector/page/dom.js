// Names and subtitles are users' text, so they only ever go into the page as text nodes, or through `fillText`.

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) {
    throw new Error(`the page has no ${kind.name} called ${id}`);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * It leaves alone text that is the same, which may be selected.
 *
 * @param {Node} element
 * @param {string} text
 * @returns {void}
 */
export function setText(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/**
 * @param {HTMLTableRowElement} row
 * @param {string[]} texts
 * @returns {void}
 */
export function setCells(row, texts) {
  for (const [index, text] of texts.entries()) {
    setText(row.cells[index] ?? row.insertCell(), text);
  }
}

/**
 * @param {HTMLInputElement} search
 * @returns {(text: string) => boolean} Whether a text has every word that has been typed.
 */
export function matcher(search) {
  const words = search.value.toLowerCase().split(" ").filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

/**
 * Has a row answer a click or Enter, and pass the focus on at the arrow keys.
 *
 * @param {HTMLTableRowElement} row
 * @param {() => void} choose
 * @returns {void}
 */
export function makeChoosable(row, choose) {
  row.tabIndex = 0;
  row.onclick = choose;
  row.onkeydown = (event) => {
    const targets = { Enter: row, ArrowUp: row.previousElementSibling, ArrowDown: row.nextElementSibling };
    const target = new Map(Object.entries(targets)).get(event.key);
    if (target instanceof HTMLElement) {
      event.preventDefault();
      target.focus();
      target.click();
    }
  };
}

/**
 * A table's rows, each of which stays with its item, so that a click, a drag or the focus survives an update.
 *
 * @template Item
 */
export class Rows {
  /** @type {Map<unknown, { row: HTMLTableRowElement, show: (item: Item) => void }>} */
  #shown = new Map();

  /**
   * @param {string} id That of a table's body.
   * @param {(item: Item) => unknown} keyOf
   * @param {(row: HTMLTableRowElement, item: Item) => (item: Item) => void} build It gives the function that updates the row.
   */
  constructor(id, keyOf, build) {
    this.body = byId(id, HTMLTableSectionElement);
    this.keyOf = keyOf;
    this.build = build;
  }

  /**
   * @param {Item[]} items
   * @returns {void}
   */
  show(items) {
    const keys = new Set(items.map(this.keyOf));
    for (const [key, { row }] of this.#shown) {
      if (!keys.has(key)) {
        row.remove();
        this.#shown.delete(key);
      }
    }
    const focused = document.activeElement;
    let next = this.body.firstElementChild;
    for (const item of items) {
      const { row, show } = this.#rowFor(item);
      if (row === next) {
        next = row.nextElementSibling;
      } else {
        this.body.insertBefore(row, next);
      }
      show(item);
    }
    // A row that is moved loses the focus.
    if (focused instanceof HTMLElement && focused !== document.activeElement) {
      focused.focus({ preventScroll: true });
    }
  }

  /**
   * @param {Item} item
   * @returns {{ row: HTMLTableRowElement, show: (item: Item) => void }}
   */
  #rowFor(item) {
    const key = this.keyOf(item);
    let shown = this.#shown.get(key);
    if (!shown) {
      const row = make("tr");
      shown = { row, show: this.build(row, item) };
      this.#shown.set(key, shown);
    }
    return shown;
  }
}

/**
 * @param {string} id That of a table's body.
 * @returns {(lines: string[][]) => void} Shows rows of plain text.
 */
export function textTable(id) {
  /** @type {Rows<[number, string[]]>} */
  const rows = new Rows(
    id,
    ([index]) => index,
    (row) => (line) => setCells(row, line[1]),
  );
  return (lines) => rows.show([...lines.entries()]);
}
