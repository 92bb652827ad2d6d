FROM paddock

RUN apt-get update && apt-get install --yes --no-install-recommends sqlite3

COPY files/tiny-agent.cjs /opt/tiny/agent.cjs
