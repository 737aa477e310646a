"""Running a port: trials become requests, replies become answers, and the judge rates them."""
