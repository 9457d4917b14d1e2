# Throwaway servers on free loopback ports. They stop, and $SCRATCH goes, when the sourcing script ends.

SCRATCH=$(mktemp -d)
chmod 711 "$SCRATCH"
SERVER_PIDS=()

stop_servers() {
  for pid in "${SERVER_PIDS[@]}"; do
    # To PostgreSQL, INT means "do not wait for clients to leave".
    kill -INT "$pid" 2>/dev/null || true
    kill -TERM "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  rm -rf "$SCRATCH"
}
trap stop_servers EXIT

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# wait_for LOG COMMAND...: retry the command for five minutes, then show the server's log and fail.
wait_for() {
  local log=$1 deadline=$((SECONDS + 300))
  shift
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "Gave up waiting for: $*" >&2
      cat "$log" >&2
      return 1
    fi
    sleep 0.2
  done
}

start_postgresql() {
  local bin port data="$SCRATCH/postgresql" log="$SCRATCH/postgresql.log"
  # PostgreSQL refuses to run as root. Unlike su, setpriv keeps the process id.
  local as_postgres=(env --chdir=/ setpriv --reuid=postgres --regid=postgres --clear-groups)
  bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort --version-sort | tail -1)
  port=$(free_port)
  install -d -o postgres -m 700 "$data"
  "${as_postgres[@]}" "$bin/initdb" --pgdata="$data" --auth=trust --encoding=UTF8 --locale=C.UTF-8 --no-sync >"$log"
  "${as_postgres[@]}" "$bin/postgres" -D "$data" -h 127.0.0.1 -p "$port" -k "$data" \
    -c fsync=off -c synchronous_commit=off -c full_page_writes=off -c max_connections=300 >>"$log" 2>&1 &
  SERVER_PIDS+=($!)
  wait_for "$log" "$bin/pg_isready" --host=127.0.0.1 --port="$port"
  CI_DATABASE_URL="postgres://postgres@127.0.0.1:$port/postgres"
}

# In front of that PostgreSQL. It wipes the session after every transaction, so that whatever relies on one fails.
start_pgbouncer() {
  local port log="$SCRATCH/pgbouncer.log" upstream=${CI_DATABASE_URL##*:}
  port=$(free_port)
  cat >"$SCRATCH/pgbouncer.ini" <<END
[databases]
* = host=127.0.0.1 port=${upstream%/*} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_reset_query_always = 1
END
  chmod 644 "$SCRATCH/pgbouncer.ini"
  /usr/sbin/pgbouncer --user=postgres "$SCRATCH/pgbouncer.ini" >"$log" 2>&1 &
  SERVER_PIDS+=($!)
  CI_PGBOUNCER_URL="postgres://postgres@127.0.0.1:$port/postgres"
  wait_for "$log" psql "$CI_PGBOUNCER_URL" --command="SELECT 1"
}

start_redis() {
  local port log="$SCRATCH/redis.log"
  port=$(free_port)
  redis-server --bind 127.0.0.1 --port "$port" --save "" --dir "$SCRATCH" >"$log" 2>&1 &
  SERVER_PIDS+=($!)
  wait_for "$log" redis-cli -h 127.0.0.1 -p "$port" ping
  CI_REDIS_URL="redis://127.0.0.1:$port/0"
}
