/** Whole lines where there are any, and otherwise whole characters. */
const SHEET = /.{1,4000}$|.{1,4000}\n|.{1,4000}/gsu;

/** Plain text of any length. Laying out a megabyte at once would freeze the page, so it goes in sheets. */
export function LongText({ text, dir }: { text: string; dir?: 'ltr' | 'rtl' }) {
  return (
    <pre dir={dir}>
      {text.match(SHEET)?.map((sheet, index) => (
        <div key={index} class="sheet">
          {sheet}
        </div>
      ))}
    </pre>
  );
}
