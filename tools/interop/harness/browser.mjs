// Stands for a browser and its user: follows redirects, with cookies. Usage: node browser.mjs URL

/** @type {Map<string, string>} */
const cookies = new Map();
for (let url = new URL(process.argv[2]), hops = 0; hops < 10; hops++) {
  const headers = { cookie: [...cookies.values()].join("; ") };
  const response = await fetch(url, { redirect: "manual", headers });
  for (const cookie of response.headers.getSetCookie())
    cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
  const location = response.headers.get("location");
  if (!location) break;
  url = new URL(location, url);
}
