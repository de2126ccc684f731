export interface Tile {
  label: string;
  tokens: number;
  /** The id of the element that the tile links to. */
  anchor?: string;
}

/** A tile's position and size, in percent of the map. */
export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** More tiles than this would be too small for their labels. */
const MOST_TILES = 24;
/** A box is split side by side if its width times this exceeds its height. Wide tiles suit labels. */
const STRETCH = 0.9;

const total = (tiles: readonly Tile[]): number => tiles.reduce((sum, tile) => sum + tile.tokens, 0);

function split(tiles: Tile[], box: Box): (Tile & Box)[] {
  if (tiles.length <= 1) return tiles.map((tile) => ({ ...tile, ...box }));
  let count = 1;
  while (count < tiles.length - 1 && total(tiles.slice(0, count + 1)) <= total(tiles) / 2) count++;
  const share = total(tiles.slice(0, count)) / total(tiles);
  const [start, size] = box.width * STRETCH > box.height ? (["left", "width"] as const) : (["top", "height"] as const);
  return [
    ...split(tiles.slice(0, count), { ...box, [size]: box[size] * share }),
    ...split(tiles.slice(count), { ...box, [start]: box[start] + box[size] * share, [size]: box[size] * (1 - share) }),
  ];
}

/** Lays out the largest tiles, with areas in proportion to their tokens. `share` is their fraction of all tokens. */
export function layOut(tiles: readonly Tile[]): { boxes: (Tile & Box)[]; share: number } {
  const sorted = tiles.filter((tile) => tile.tokens > 0).sort((a, b) => b.tokens - a.tokens);
  const shown = sorted.slice(0, MOST_TILES);
  return { boxes: split(shown, { left: 0, top: 0, width: 100, height: 100 }), share: total(shown) / total(sorted) };
}
