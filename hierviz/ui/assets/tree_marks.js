// What the check says of the editor's nodes. It knows nothing of the page.

const FULL_SHADE = 8; // the evidence at which a group's shade is deepest

export class Marks {
  // `nodes` come as `check` numbers them.
  constructor(nodes, check) {
    this.badges = new Map(Object.entries(check?.badges ?? {}).map(([i, badge]) => [nodes[i].id, badge]));
    this.fits = new Map(check?.fits.map((fits, i) => [nodes[i].id, fits.map(([group, gain]) => [nodes[group], gain])]));
    this.misplacedBelow = new Map();
    for (const node of nodes.filter((node) => this.isMisplaced(node))) {
      for (let above = node.parent; above; above = above.parent) this.misplacedBelow.set(above.id, 1 + (this.misplacedBelow.get(above.id) ?? 0));
    }
  }

  isMisplaced(node) {
    return this.badges.get(node.id)?.kind === "misplaced";
  }

  // After an edit the gains are those of another tree. The badges stay until the next ones come, so that nothing jumps.
  outdate() {
    this.fits.clear();
  }

  // A folded group answers for the misplaced classes that it hides.
  badgeOf(node, folded) {
    const [own, hidden] = [this.badges.get(node.id), folded && this.misplacedBelow.get(node.id)];
    return hidden && own?.kind !== "misplaced" ? { kind: "misplaced", text: [own?.text, `${hidden} misplaced`].filter(Boolean).join(" · "), title: `${hidden} inside seem misplaced` } : own;
  }

  // For one selected node: by each group's id, how it would fit there. The best come first.
  fitsOf(selection) {
    const fits = selection.length === 1 ? (this.fits.get(selection[0].id) ?? []) : [];
    const fit = (group, gain) => ({
      group,
      text: group === selection[0].parent ? "here" : `${gain < 0 ? "−" : "+"}${Math.abs(gain).toFixed(1)}`,
      shade: `color-mix(in srgb, ${gain < 0 ? "#e0661b" : "#3b7dd8"} ${Math.round(55 * Math.min(Math.abs(gain) / FULL_SHADE, 1))}%, var(--st-background-color))`,
    });
    return new Map(fits.map(([group, gain]) => [group.id, fit(group, gain)]));
  }
}
