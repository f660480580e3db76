export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** `x` and `y` are the top left corner. */
export type Rect = Point & Size;

export function getCenter({ x, y, width, height }: Rect): Point {
  return { x: x + width / 2, y: y + height / 2 };
}

export function translateShape<T extends Point>(shape: T, offset: Point): T {
  return { ...shape, x: shape.x + offset.x, y: shape.y + offset.y };
}

export function isOverlapping(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}
