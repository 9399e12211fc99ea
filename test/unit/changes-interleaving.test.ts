import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { merge } from '../../src/changes/merge.ts';
import { bytesAt, putBytes, useFixture, write } from './changes-fixture.ts';

const LINES = 10;
const edit = fc.record({
  line: fc.nat(LINES - 1),
  how: fc.constantFrom('replace', 'replace', 'grow', 'delete', 'insert'),
});
const action = fc.oneof(
  fc.record({ type: fc.constant('agent'), edits: fc.array(edit, { minLength: 1, maxLength: 3 }) }),
  fc.record({ type: fc.constantFrom('saved', 'outside', 'typed'), edit }),
  fc.record({ type: fc.constantFrom('hunk', 'arrow', 'undo', 'redo'), pick: fc.nat(9) }),
);
const format = fc.record({
  bom: fc.constantFrom('', '\xef\xbb\xbf'),
  ending: fc.constantFrom('\n', '\r\n'),
  hasFinalNewline: fc.boolean(),
});

/** A file as a list of places: each line, and the gap below it. One party at most ever changes a place. */
function createModel({ bom, ending, hasFinalNewline }) {
  const places = Array.from({ length: LINES }, (_, n) => [
    { old: [`line ${n} \xc3\xa9`] },
    { old: [] },
  ]).flat();
  const changesLength = ({ old, changed }) => changed && changed.length !== old.length;
  const linesOf = (place, view) => (place[view] ? place.changed : place.old);
  return {
    places,
    /** `view` is `onDisk` or `inBuffer`, or `isWanted` for what all the actions so far add up to. */
    bytes: (view) =>
      bom +
      ['top', ...places.flatMap((place) => linesOf(place, view))].join(ending) +
      (hasFinalNewline ? ending : ''),
    lineOf: (place) =>
      1 + places.slice(0, places.indexOf(place)).flatMap((each) => linesOf(each, 'isWanted')).length,
    claim({ line, how }, by) {
      const index = line * 2 + Number(how === 'insert');
      const changed = {
        replace: [`${by} ${line}`],
        grow: [`${by} ${line}`, `more ${line}`],
        delete: [],
        insert: [`new${'abcdefghij'[line]}`],
      }[how];
      // Where neighbours both change their number of lines, no text tells which new line belongs to which.
      const isAmbiguous =
        how !== 'replace' && places.slice(Math.max(0, index - 2), index + 3).some(changesLength);
      return places[index].changed || isAmbiguous
        ? []
        : [Object.assign(places[index], { changed, by, isWanted: true })];
    },
    /** The agent's places that make one hunk with this one. */
    hunkOf(place) {
      const joins = (each) =>
        each && ((each.by === 'agent' && each.isWanted) || linesOf(each, 'isWanted').length === 0);
      let [from, to] = [places.indexOf(place), places.indexOf(place)];
      while (joins(places[from - 1])) from--;
      while (joins(places[to + 1])) to++;
      return places.slice(from, to + 1).filter(({ by, isWanted }) => by === 'agent' && isWanted);
    },
  };
}

const set = (places, state) => places.map((place) => Object.assign(place, state));

it(
  'ends any interleaving of edits, typing, undos and redos on different lines with the exact bytes',
  async () => {
    const fixture = useFixture();
    const tried = {};
    let run = 0;
    const property = fc.asyncProperty(
      format,
      fc.array(action, { minLength: 4, maxLength: 14 }),
      async (shape, actions) => {
        const [name, session] = [`file-${++run}`, { ...fixture.session, id: `session-${run}` }];
        const [path, model, undos] = [fixture.at(name), createModel(shape), []];
        const notUndone = () => model.places.filter(({ by, isWanted }) => by === 'agent' && isWanted);
        const unobstructed = (result) =>
          expect(result).toMatchObject({ conflicts: [], missing: [], caveats: [] });
        let typingBase;
        putBytes(path, model.bytes());

        /** Changes these places in some version of the file, and nothing else. */
        function changeIn(bytes, places) {
          const [from, to] = [false, true].map((isSet) => {
            set(model.places, { probe: undefined });
            for (const each of model.places)
              each.probe = places.includes(each)
                ? isSet
                : each.changed?.length
                  ? bytes.includes(each.changed[0])
                  : Boolean(each.changed) && !bytes.includes(each.old[0]);
            return model.bytes('probe');
          });
          expect(from).toBe(bytes);
          return to;
        }
        function save() {
          if (!fixture.unsaved.has(path)) return;
          const merged = merge(typingBase, fixture.unsaved.get(path), bytesAt(path));
          expect(merged.hasConflict).toBe(false);
          putBytes(path, merged.content);
          fixture.unsaved.delete(path);
          fixture.changes.noteSave(path);
        }

        for (const { type, edit, edits, pick } of actions) {
          if (/saved|hunk|arrow/.test(type)) save();
          const isOutdated = fixture.unsaved.has(path) && typingBase !== bytesAt(path);
          fixture.outdatedBases.set(path, isOutdated ? typingBase : undefined);
          const chosen = notUndone()[pick % notUndone().length];
          if (type === 'agent') {
            const places = edits.flatMap((each) => model.claim(each, 'agent'));
            if (places.length === 0) continue;
            const turnId = await fixture.turn(
              (call) => write(call, name, Buffer.from(changeIn(bytesAt(path), places), 'latin1').toString()),
              session,
            );
            set(places, { turnId });
          } else if (type === 'saved' || type === 'outside') {
            putBytes(path, changeIn(bytesAt(path), model.claim(edit, type)));
          } else if (type === 'typed') {
            if (!fixture.unsaved.has(path)) typingBase = bytesAt(path);
            fixture.unsaved.set(
              path,
              changeIn(fixture.unsaved.get(path) ?? typingBase, model.claim(edit, type)),
            );
          } else if (type === 'redo') {
            if (undos.length === 0) continue;
            const [{ undoId, places }] = undos.splice(pick % undos.length, 1);
            unobstructed(await fixture.redo(session, { undoId }));
            set(places, { isWanted: true });
          } else if (!chosen) continue;
          else if (type === 'arrow') {
            set(model.hunkOf(chosen), { isWanted: false });
            putBytes(path, model.bytes('isWanted'));
            fixture.changes.noteSave(path);
          } else {
            const places =
              type === 'hunk'
                ? model.hunkOf(chosen)
                : notUndone().filter(({ turnId }) => turnId === chosen.turnId);
            const scope =
              type === 'hunk' ? { path, line: model.lineOf(places[0]) } : { turnId: chosen.turnId };
            const result = await fixture.undo(session, scope);
            unobstructed(result);
            undos.push({ undoId: result.undoId, places: set(places, { isWanted: false }) });
          }
          tried[type] = (tried[type] ?? 0) + 1;
          if (!fixture.unsaved.has(path)) expect(bytesAt(path)).toBe(model.bytes('isWanted'));
        }

        save();
        expect(bytesAt(path)).toBe(model.bytes('isWanted'));
        fixture.outdatedBases.delete(path);
        unobstructed(await fixture.undo(session, { path }));
        set(notUndone(), { isWanted: false });
        expect(bytesAt(path)).toBe(model.bytes('isWanted'));
        expect((await fixture.files(session)).filter(({ state }) => state !== 'undone')).toEqual([]);
        putBytes(path, null);
      },
    );
    await fc.assert(property, {
      seed: Number(process.env.PATCHBAY_SEED ?? 20270102),
      numRuns: 150 * Number(process.env.PATCHBAY_FUZZ ?? 1),
    });
    expect(Object.values(tried).filter((count) => count > 20)).toHaveLength(8);
  },
  60_000 * Number(process.env.PATCHBAY_FUZZ ?? 1),
);
