import { type Browser, chromium, type Page } from 'playwright-core';
import { obtainChromium } from './obtain.ts';

const BROWSER_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export const launchBrowser = async (): Promise<Browser> =>
  chromium.launch({ executablePath: await obtainChromium(), args: BROWSER_FLAGS });

type Text = string | RegExp;

/** One editor window, used as a person would use it. */
export class Workbench {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  static async open(browser: Browser, url: URL, language?: string): Promise<Workbench> {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, locale: 'en-US' });
    // What a language pack sets. The editor's own menus stay English without one.
    if (language)
      await page.addInitScript(
        (_VSCODE_NLS_LANGUAGE) => Object.assign(globalThis, { _VSCODE_NLS_LANGUAGE }),
        language,
      );
    const workbench = new Workbench(page);
    await page.goto(url.href);
    await workbench.#ready();
    return workbench;
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent('load'), this.run('Developer: Reload Window')]);
    await this.#ready();
  }

  /** Closes the window for this work, and opens it again with all that the editor remembers of it. */
  async whileClosed(work: () => Promise<void>): Promise<void> {
    const url = this.page.url();
    await this.page.goto('about:blank');
    await work();
    await this.page.goto(url);
    await this.#ready();
  }

  #ready(): Promise<void> {
    return this.page.locator('.part.statusbar .statusbar-item').first().waitFor({ timeout: 90_000 });
  }

  get quickInput() {
    return this.page.locator('.quick-input-widget');
  }

  get quickBox() {
    return this.quickInput.locator('.quick-input-box input');
  }

  get statusBar() {
    return this.page.locator('.part.statusbar');
  }

  /** The turn view that is in sight. */
  get view() {
    return this.viewAt(-1);
  }

  /** One of the webviews in sight, in the order in which they opened. It lies two frames down. */
  viewAt(index: number) {
    return this.page
      .locator('iframe.webview.ready:visible')
      .nth(index)
      .contentFrame()
      .frameLocator('#active-frame');
  }

  quickRow(text: Text) {
    return this.quickInput.locator('.monaco-list-row', { hasText: text }).first();
  }

  toast(text: Text) {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  row(name: Text) {
    return this.page.locator('.part.sidebar').getByRole('treeitem', { name }).first();
  }

  /** Runs a command from the palette, which is opened again until a late extension's command is listed. */
  async run(title: string): Promise<void> {
    await this.#quickOpen(`>${title}`, title);
  }

  async openFile(name: string): Promise<void> {
    await this.#quickOpen(name, name);
    await this.page.locator(`.monaco-editor.focused[data-uri$="${encodeURIComponent(name)}"]`).waitFor();
  }

  async #quickOpen(query: string, label: string): Promise<void> {
    const wholeLabel = new RegExp(`^${label.replace(/[.()]/g, '\\$&')}$`);
    const row = this.quickInput.locator('.monaco-list-row .label-name', { hasText: wholeLabel });
    for (let triesLeft = 20; ; triesLeft--) {
      try {
        await this.page.keyboard.press('F1');
        await this.quickBox.fill(query, { timeout: 2000 });
        return await row.first().click({ timeout: 2000 });
      } catch (error) {
        if (triesLeft === 0) throw error;
        await this.page.keyboard.press('Escape');
      }
    }
  }

  waitForQuickInput(title: Text): Promise<void> {
    return this.quickInput.locator('.quick-input-title', { hasText: title }).waitFor();
  }

  async enter(title: Text, text: string): Promise<void> {
    await this.waitForQuickInput(title);
    await this.quickBox.fill(text);
    await this.quickBox.press('Enter');
  }

  async pick(title: Text, label: Text): Promise<void> {
    await this.waitForQuickInput(title);
    await this.quickRow(label).click();
  }

  clickToast(text: Text, button: string): Promise<void> {
    return this.toast(text).getByRole('button', { name: button, exact: true }).click();
  }

  /** A row's buttons are on screen only while it is hovered. */
  async clickRowButton(row: Text, button: string): Promise<void> {
    await this.row(row).hover();
    await this.row(row).getByRole('button', { name: button }).click();
  }

  /** For a button that ends its row. If the click meets a redraw, Patchbay asks instead, and it is made again. */
  async endRow(row: Text, button: string): Promise<void> {
    await this.clickRowButton(row, button);
    await Promise.any([this.row(row).waitFor({ state: 'detached' }), this.quickBox.waitFor()]);
    if (!(await this.quickBox.isVisible())) return;
    await this.page.keyboard.press('Escape');
    await this.quickBox.waitFor({ state: 'hidden' });
    await this.clickRowButton(row, button);
  }

  /** Selects the whole file and delegates it by keyboard. */
  async delegate(file: string, instruction: string): Promise<void> {
    await this.openFile(file);
    for (const keys of ['a', 'k', 'Enter']) await this.page.keyboard.press(`ControlOrMeta+${keys}`);
    await this.enter('Delegate', instruction);
  }

  /** Runs an item of a row's context menu. */
  async clickRowMenu(row: Text, item: string): Promise<void> {
    await this.row(row).click({ button: 'right' });
    await this.page.getByRole('menuitem', { name: item }).hover();
    await this.page.keyboard.press('Enter');
  }

  /** Leaves the window as a test should find it. */
  async tidy(): Promise<void> {
    await this.run('View: Close All Editor Groups');
    await this.run('Notifications: Clear All Notifications');
  }

  showSessions(viewName = 'Sessions'): Promise<void> {
    return this.run(`Patchbay: Focus on ${viewName} View`);
  }

  async sendInView(text: string): Promise<void> {
    const box = this.view.getByRole('textbox', { name: 'Message' });
    await box.fill(text);
    await box.press('Enter');
  }
}
