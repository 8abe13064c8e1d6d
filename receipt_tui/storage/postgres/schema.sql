-- The database orders entries and keeps logins apart. It knows nothing of approvals: each gate judges those.
CREATE SCHEMA receipt_tui;
SET LOCAL search_path = receipt_tui;

CREATE TABLE fleet (
    id text NOT NULL,
    format int NOT NULL,
    -- The first era, and how many entries the founding home brought with it.
    founded_in text NOT NULL,
    moved int NOT NULL,
    restores int NOT NULL DEFAULT 0,
    agent_kinds text[] NOT NULL
);

CREATE TABLE logins (
    name text PRIMARY KEY,
    role name NOT NULL UNIQUE,
    operator boolean NOT NULL,
    -- A sequence that counts blocks of 256 bytes. It takes no lock, and a rollback gives nothing back.
    meter text,
    channel text NOT NULL DEFAULT 'rt_' || replace(gen_random_uuid()::text, '-', ''),
    invited_at timestamptz NOT NULL DEFAULT now(),
    removed_at timestamptz
);
-- A name is also a folder, and some file systems ignore case.
CREATE UNIQUE INDEX ON logins (lower(name));

CREATE SEQUENCE entry_order;
CREATE TABLE entries (
    -- The server sets these four.
    seq bigint NOT NULL UNIQUE,
    xid xid8 NOT NULL,
    at timestamptz NOT NULL,
    author text NOT NULL,
    -- Inserting the next n of a chain is the compare-and-swap. The team's own chain has the agent ''.
    agent text NOT NULL,
    chain text NOT NULL,
    n int NOT NULL,
    id text NOT NULL,
    kind text NOT NULL,
    path text CHECK (path !~ '(^|/)\.{0,2}(/|$)' AND octet_length(path) <= 1000),
    key text,
    -- The same for entries of several chains that share a key, as the tries of one call do.
    turn int,
    body text NOT NULL,
    signature text,
    span text,
    data bytea,
    hash text NOT NULL,
    PRIMARY KEY (agent, chain, n),
    UNIQUE (agent, id)
);
CREATE INDEX ON entries (xid);
CREATE INDEX ON entries (author, at);
CREATE UNIQUE INDEX ON entries (agent, key, turn) WHERE key IS NOT NULL;

-- A waiting agent renews its lease. One that has died doesn't.
CREATE UNLOGGED TABLE leases (
    agent text,
    hold text,
    digest text NOT NULL,
    until timestamptz NOT NULL,
    PRIMARY KEY (agent, hold)
);

CREATE FUNCTION me() RETURNS logins LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
BEGIN
    RETURN (SELECT logins FROM logins WHERE role = session_user AND removed_at IS NULL);
END $$;

-- It changes with a failover, a recovery to a point in time and a restored dump. Each can lose entries.
CREATE FUNCTION era() RETURNS text LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
BEGIN
    RETURN left(md5(concat_ws(' ',
        (SELECT system_identifier FROM pg_control_system()),
        left(pg_walfile_name(pg_current_wal_lsn()), 8),
        'entries'::regclass::oid,
        coalesce((SELECT restores FROM fleet), 0)
    )), 12);
END $$;

CREATE FUNCTION charge(login logins, bytes bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    meter regclass := login.meter;
BEGIN
    IF meter IS NOT NULL THEN
        PERFORM nextval(meter) FROM generate_series(0, bytes / 256);
    END IF;
END $$;

CREATE FUNCTION admit() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
DECLARE
    login logins := me();
    words bigint := octet_length(concat(NEW.body, NEW.signature, NEW.span));
    names bigint := octet_length(concat(NEW.chain, NEW.id, NEW.path, NEW.key, NEW.hash));
BEGIN
    IF login.operator IS NOT TRUE THEN
        IF NEW.agent IS DISTINCT FROM login.name OR login.name IS NULL THEN
            RAISE insufficient_privilege USING MESSAGE = 'an agent adds to its own receipts only';
        END IF;
        IF NOT EXISTS (SELECT FROM fleet WHERE NEW.kind = ANY (agent_kinds)) OR NEW.signature IS NOT NULL THEN
            RAISE insufficient_privilege USING MESSAGE = 'only an operator''s login adds a ' || NEW.kind;
        END IF;
        IF words > 262144 OR names > 2400 OR octet_length(NEW.data) > 4194304 OR NEW.n > 20000 THEN
            RAISE check_violation USING MESSAGE = 'the entry is too large, or its receipt has too many';
        END IF;
    END IF;
    IF NEW.n <> 1 AND NOT EXISTS (
        SELECT FROM entries WHERE agent = NEW.agent AND chain = NEW.chain AND n = NEW.n - 1
    ) THEN
        RAISE no_data_found USING MESSAGE = 'the entry before it is not here';
    END IF;
    -- The names count twice, for the indexes.
    PERFORM charge(login, 512 + words + 2 * names + coalesce(octet_length(NEW.data), 0));
    NEW.seq := nextval('entry_order');
    NEW.xid := pg_current_xact_id();
    NEW.at := clock_timestamp();
    NEW.author := login.name;
    RETURN NEW;
END $$;
CREATE TRIGGER admit BEFORE INSERT ON entries FOR EACH ROW EXECUTE FUNCTION admit();

-- Adds the entry if nothing that its writer judged by has changed. A guard says how many entries the writer
-- saw on a chain, or with a key.
CREATE FUNCTION add(entry json, bytes bytea, guards json, seen_era text, until timestamptz) RETURNS bigint
LANGUAGE plpgsql SET search_path = receipt_tui, pg_temp SET lock_timeout = '2 s'
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    e entries := json_populate_record(NULL::entries, entry);
    guard record;
    added bigint;
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    IF era() <> seen_era OR clock_timestamp() >= until THEN
        RETURN NULL;
    END IF;
    FOR guard IN SELECT * FROM json_to_recordset(guards) AS (agent text, chain text, key text, seen int) LOOP
        IF EXISTS (SELECT FROM entries WHERE agent = guard.agent AND chain = guard.chain AND n > guard.seen)
            OR (SELECT count(*) FROM entries WHERE agent = guard.agent AND key = guard.key) > guard.seen
        THEN
            RETURN NULL;
        END IF;
    END LOOP;
    INSERT INTO entries (agent, chain, n, id, kind, path, key, turn, body, signature, span, data, hash)
    VALUES (e.agent, e.chain, e.n, e.id, e.kind, e.path, e.key, e.turn, e.body, e.signature, e.span, bytes, e.hash)
    ON CONFLICT DO NOTHING RETURNING seq INTO added;
    RETURN added;
END $$;

CREATE FUNCTION lease() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
BEGIN
    INSERT INTO leases VALUES (NEW.agent, NEW.id, NEW.chain, clock_timestamp() + interval '12 s')
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER lease AFTER INSERT ON entries FOR EACH ROW WHEN (NEW.kind = 'hold') EXECUTE FUNCTION lease();

CREATE FUNCTION renew(owner text, holds text[]) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
DECLARE
    login logins := me();
BEGIN
    SET LOCAL synchronous_commit = off;
    PERFORM charge(login, 255 * cardinality(holds));
    INSERT INTO leases
    SELECT agent, id, chain, clock_timestamp() + interval '12 s' FROM entries
    WHERE agent = owner AND id = ANY (holds) AND kind = 'hold' AND author = login.name
    ON CONFLICT (agent, hold) DO UPDATE SET until = excluded.until;
END $$;

-- Our own statements are short, so an agent's open transaction can only be in somebody's way.
CREATE FUNCTION end_transactions(older_than interval) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
BEGIN
    IF (me()).operator IS NOT TRUE THEN
        RAISE insufficient_privilege USING MESSAGE = 'only an operator ends transactions';
    END IF;
    SET LOCAL synchronous_commit = off;
    PERFORM pg_terminate_backend(pid) FROM pg_stat_activity JOIN logins ON role = usename
    WHERE NOT operator AND xact_start < clock_timestamp() - older_than AND wait_event IS DISTINCT FROM 'SyncRep';
    DELETE FROM leases WHERE ctid IN (
        SELECT ctid FROM leases WHERE until < clock_timestamp() FOR UPDATE SKIP LOCKED
    );
END $$;

-- What has been committed since the snapshot `seen`. A transaction can commit after one with a higher seq,
-- so seq alone would miss rows; after a crash, transaction ids can repeat, so they alone would too.
CREATE FUNCTION news(seen pg_snapshot, last_seq bigint, known_leases text) RETURNS json LANGUAGE plpgsql STABLE
SET search_path = receipt_tui, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    login logins := me();
    unfinished xid8[] := ARRAY(SELECT pg_snapshot_xip(seen));
    seqs bigint[];
    waiting json;
BEGIN
    IF seen IS NOT NULL THEN
        seqs := ARRAY(
            SELECT seq FROM entries WHERE xid >= pg_snapshot_xmax(seen) OR xid = ANY (unfinished) OR seq > last_seq
            ORDER BY seq
        );
    ELSIF login.operator THEN
        seqs := ARRAY(SELECT seq FROM entries ORDER BY seq);
    ELSE
        -- A new machine of an agent fetches the rest as it needs it.
        seqs := ARRAY(
            SELECT seq FROM entries WHERE agent = '' OR (agent = login.name AND key = 'standing') ORDER BY seq
        );
    END IF;
    SELECT coalesce(json_agg(json_build_array(digest, hold) ORDER BY agent, hold), '[]') INTO waiting
    FROM leases WHERE known_leases IS NOT NULL AND until > clock_timestamp();
    RETURN (SELECT json_build_object(
        'id', id, 'format', format, 'founded_in', founded_in, 'moved', moved, 'era', era(),
        'login', login.name, 'operator', login.operator, 'channel', login.channel,
        'now', extract(epoch FROM clock_timestamp()), 'snapshot', pg_current_snapshot()::text,
        'last_seq', last_seq(), 'seqs', seqs,
        'leases_mark', md5(waiting::text),
        'leases', CASE WHEN md5(waiting::text) <> known_leases THEN waiting END
    ) FROM fleet);
END $$;

CREATE FUNCTION last_seq() RETURNS bigint LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
BEGIN
    RETURN (SELECT coalesce(max(seq), 0) FROM entries);
END $$;

CREATE FUNCTION usage() RETURNS TABLE (
    name text, operator boolean, invited_at timestamptz, removed_at timestamptz, used bigint, quota bigint,
    wrote_at timestamptz
) LANGUAGE sql SECURITY DEFINER SET search_path = receipt_tui, pg_temp AS $$
    SELECT name, operator, invited_at, removed_at,
        256 * coalesce(pg_sequence_last_value(meter::regclass), 0), 256 * seqmax,
        (SELECT max(at) FROM entries WHERE author = name)
    FROM logins LEFT JOIN pg_sequence ON seqrelid = meter::regclass
    WHERE role = session_user OR (me()).operator ORDER BY invited_at
$$;

ALTER TABLE entries ENABLE ROW LEVEL SECURITY;
ALTER TABLE logins ENABLE ROW LEVEL SECURITY;
ALTER TABLE leases ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON entries FOR SELECT
    USING (agent IN ('', (SELECT (me()).name)) OR (SELECT (me()).operator));
CREATE POLICY adding ON entries FOR INSERT WITH CHECK (author IS NOT NULL);
CREATE POLICY reading ON logins FOR SELECT USING (role = session_user OR (SELECT (me()).operator));
CREATE POLICY reading ON leases FOR SELECT USING (agent = (SELECT (me()).name) OR (SELECT (me()).operator));

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA receipt_tui FROM PUBLIC;
GRANT USAGE ON SCHEMA receipt_tui TO :members;
GRANT EXECUTE ON FUNCTION me, era, last_seq, add, news, usage, renew, end_transactions TO :members;
GRANT SELECT ON fleet, logins, entries, leases TO :members;
-- By column, since the right to insert into a table is also a right to lock it.
GRANT INSERT (agent, chain, n, id, kind, path, key, turn, body, signature, span, data, hash) ON entries TO :members;
