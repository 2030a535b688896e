// Fills in Eyre's login form, and follows it to a page that needs the login.
const assert = require('node:assert/strict');
const { chromium } = require('playwright-core');
const [url, code, , executablePath] = process.argv.slice(2);

async function main() {
  // The login page links to fonts elsewhere, and nothing but the ship is to be contacted.
  const args = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  const browser = await chromium.launch({ executablePath, args });
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  const secret = '/~/scry/echo/last.json';
  assert.equal((await page.goto(url + secret)).status(), 403);

  await page.goto(`${url}/~/login?redirect=${secret}`);
  await page.fill('input[name=password]', code);
  const arrival = page.waitForResponse(url + secret);
  await page.press('input[name=password]', 'Enter');
  assert.equal((await arrival).status(), 200);
  await browser.close();
  console.log('done');
}

main();
