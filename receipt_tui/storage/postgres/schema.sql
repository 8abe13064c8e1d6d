-- The database orders entries and keeps logins apart. It knows nothing of approvals: each gate judges those.
-- `logins.py` fills in the names in braces.
CREATE SCHEMA receipt_tui;
SET LOCAL search_path = receipt_tui;

CREATE TABLE fleet (
    id text NOT NULL,
    format int NOT NULL,
    -- The first era, and how many entries the founding home brought with it.
    founded_in text NOT NULL,
    moved int NOT NULL,
    restores int NOT NULL DEFAULT 0
);

CREATE TABLE logins (
    name text PRIMARY KEY,
    role name NOT NULL UNIQUE,
    operator boolean NOT NULL,
    -- A sequence that counts blocks of 256 bytes. It takes no lock, and a rollback gives nothing back.
    meter regclass,
    channel text NOT NULL DEFAULT 'rt_' || replace(gen_random_uuid()::text, '-', ''),
    invited_at timestamptz NOT NULL DEFAULT now(),
    removed_at timestamptz,
    -- `patrol` keeps these two: how much the login has loaded the server of late, and why it may not connect.
    strain int NOT NULL DEFAULT 0,
    locked_out text
);
-- A name is also a folder, and some file systems ignore case.
CREATE UNIQUE INDEX ON logins (lower(name));

-- Only `add` writes here. No login may insert, since that right is also a right to lock the table.
CREATE TABLE entries (
    xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
    seq bigserial,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    author text COLLATE "C" NOT NULL DEFAULT {founding_login},
    -- Inserting the next n of a chain is the compare-and-swap. The team's own chain has the agent ''.
    agent text COLLATE "C",
    chain text COLLATE "C",
    n int,
    id text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    path text,
    key text COLLATE "C",
    -- The same for entries of several chains that share a key, as the tries of one call do.
    turn int,
    body text NOT NULL,
    signature text,
    span text,
    data bytea,
    hash text NOT NULL,
    PRIMARY KEY (agent, chain, n),
    UNIQUE (id, agent)
);
CREATE INDEX ON entries (seq);
CREATE INDEX ON entries (xid);
-- These two spare a waiting agent from sifting what the others add. POSIX sorts as C does, and only `news` asks for
-- it: with stale statistics, the planner would take them for any look-up by agent.
CREATE INDEX ON entries (agent COLLATE "POSIX", seq);
CREATE INDEX ON entries (agent COLLATE "POSIX", xid);
CREATE INDEX ON entries (author, at);
CREATE UNIQUE INDEX ON entries (key, agent, turn) WHERE key IS NOT NULL;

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
DECLARE
    login logins := (SELECT logins FROM logins WHERE role = session_user AND removed_at IS NULL);
BEGIN
    IF login.name IS NULL THEN
        RAISE insufficient_privilege USING MESSAGE = session_user || ' is not a login of this fleet';
    END IF;
    RETURN login;
END $$;

-- None of this changes while a connection lasts. Called immutable, it is worked out once for each of them.
CREATE FUNCTION lineage() RETURNS text LANGUAGE sql IMMUTABLE RETURN concat_ws(' ',
    (pg_control_system()).system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8), 'entries'::regclass::oid
);

-- It changes with a failover, a recovery to a point in time and a restored dump. Each can lose entries.
CREATE FUNCTION era(restores int) RETURNS text LANGUAGE sql STABLE
RETURN left(encode(sha256(textsend(lineage() || ' ' || restores::text)), 'hex'), 12);

CREATE FUNCTION charge(meter regclass, bytes bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    FOR block IN 1 .. bytes / 256 LOOP
        bytes := nextval(meter);
    END LOOP;
    RETURN nextval(meter);
END $$;

-- Adds the entry if nothing that its writer judged by has changed. A guard is [agent, chain, key, count], and says
-- how many entries the writer saw on that chain, or with that key.
CREATE FUNCTION add(entry json, bytes bytea, guards jsonb, seen_era text, until timestamptz) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = receipt_tui, pg_temp SET lock_timeout = '2 s'
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    e entries := json_populate_record(NULL::entries, entry);
    words bigint := octet_length(concat(e.body, e.signature, e.span));
    names bigint := octet_length(concat(e.chain, e.id, e.path, e.key, e.hash));
    login record;
    guard jsonb;
BEGIN
    SELECT name, operator, meter, restores INTO login FROM logins, fleet WHERE role = session_user AND removed_at IS NULL;
    IF login.operator IS NOT TRUE THEN
        IF (e.agent = login.name) IS NOT TRUE THEN
            RAISE insufficient_privilege USING MESSAGE = 'an agent adds to its own receipts only';
        ELSIF e.kind <> ALL ({agent_kinds}) OR e.signature IS NOT NULL THEN
            RAISE insufficient_privilege USING MESSAGE = 'only an operator''s login adds a ' || e.kind;
        ELSIF words > 262144 OR names > 2400 OR octet_length(bytes) > 4194304 OR e.n > 20000 THEN
            RAISE check_violation USING MESSAGE = 'the entry is too large, or its receipt has too many';
        END IF;
        -- The names count twice, for the indexes.
        words := charge(login.meter, 512 + words + 2 * names + coalesce(octet_length(bytes), 0));
    END IF;
    IF e.path ~ '(^|/)\.?\.?(/|$)' OR octet_length(e.path) > 1000 THEN
        RAISE check_violation USING MESSAGE = 'the path leaves its folder, or is too long';
    END IF;
    IF era(login.restores) <> seen_era OR clock_timestamp() >= until THEN
        RETURN false;
    END IF;
    FOR i IN 1 .. jsonb_array_length(guards) LOOP
        guard := guards -> (i - 1);
        IF guard ->> 0 NOT IN ('', e.agent) AND NOT login.operator THEN
            RAISE insufficient_privilege USING MESSAGE = 'an agent looks at its own receipts only';
        ELSIF guard ->> 1 IS NOT NULL THEN
            PERFORM FROM entries WHERE agent = guard ->> 0 AND chain = guard ->> 1 AND n = (guard -> 3)::int + 1;
        ELSE
            PERFORM FROM entries WHERE agent = guard ->> 0 AND key = guard ->> 2 OFFSET (guard -> 3)::int LIMIT 1;
        END IF;
        IF FOUND THEN
            RETURN false;
        END IF;
    END LOOP;
    IF e.n <> 1 THEN
        PERFORM FROM entries WHERE agent = e.agent AND chain = e.chain AND n = e.n - 1;
        IF NOT FOUND THEN
            RAISE no_data_found USING MESSAGE = 'the entry before it is not here';
        END IF;
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    INSERT INTO entries (author, agent, chain, n, id, kind, path, key, turn, body, signature, span, data, hash)
    VALUES (login.name, e.agent, e.chain, e.n, e.id, e.kind, e.path, e.key, e.turn, e.body, e.signature, e.span, bytes, e.hash)
    ON CONFLICT DO NOTHING;
    IF FOUND AND e.kind = 'hold' THEN
        INSERT INTO leases VALUES (e.agent, e.id, e.chain, clock_timestamp() + {lease}) ON CONFLICT DO NOTHING;
        RETURN true;
    END IF;
    RETURN FOUND;
END $$;

CREATE FUNCTION renew(owner text, holds text[]) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    login logins := me();
BEGIN
    SET LOCAL synchronous_commit = off;
    PERFORM charge(login.meter, 255 * cardinality(holds));
    INSERT INTO leases
    WITH named AS MATERIALIZED (SELECT agent, id, chain, kind, author FROM entries WHERE id = ANY (holds))
    SELECT agent, id, chain, clock_timestamp() + {lease} FROM named
    WHERE agent = owner AND kind = 'hold' AND author = login.name
    ON CONFLICT (agent, hold) DO UPDATE SET until = excluded.until;
END $$;

-- Our own statements are short, so an agent's open transaction can only be in somebody's way. Its connections to
-- other databases end too.
CREATE FUNCTION end_transactions(older_than interval) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
BEGIN
    IF NOT (me()).operator THEN
        RAISE insufficient_privilege USING MESSAGE = 'only an operator ends transactions';
    END IF;
    SET LOCAL synchronous_commit = off;
    PERFORM pg_terminate_backend(pid) FROM pg_stat_activity JOIN logins ON role = usename
    WHERE NOT operator AND wait_event IS DISTINCT FROM 'SyncRep'
        AND (xact_start < clock_timestamp() - older_than OR datname <> current_database());
    DELETE FROM leases WHERE ctid IN (
        SELECT ctid FROM leases WHERE until < clock_timestamp() FOR UPDATE SKIP LOCKED
    );
END $$;

CREATE UNLOGGED SEQUENCE patrolled_at;

-- Locks out an agent that stores things outside its quota, or keeps loading the server. No grant can prevent the
-- second, and only a superuser's the first. Returns the logins that are locked out, and why.
CREATE FUNCTION patrol() RETURNS TABLE (login text, cause text) LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp SET lock_timeout = '2 s' SET jit = off AS $$
DECLARE
    second bigint := date_part('epoch', clock_timestamp());
    agent record;
BEGIN
    IF NOT (me()).operator THEN
        RAISE insufficient_privilege USING MESSAGE = 'only an operator patrols';
    END IF;
    -- However many consoles are open, there is one look in about 5 seconds.
    IF abs(second - (SELECT last_value FROM patrolled_at)) >= 4 THEN
        PERFORM setval('patrolled_at', second), end_transactions('30 s');
        -- Our own statements take milliseconds, and only `add` and `renew` write.
        WITH costly AS MATERIALIZED (
            SELECT usename FROM pg_stat_activity
            WHERE state IN ('active', 'fastpath function call') AND (
                query_start < clock_timestamp() - interval '2 s' AND (wait_event IS NULL OR wait_event LIKE 'BufFile%')
                OR backend_xid IS NOT NULL AND (state <> 'active' OR query !~ '^SELECT receipt_tui\.(add|renew)\([$\d, ]+\)$')
            )
        )
        UPDATE logins SET strain = greatest(0, strain - 1 + 2 * least(4, (SELECT count(*) FROM costly WHERE usename = role)))
        WHERE NOT operator AND (strain > 0 OR role IN (SELECT usename FROM costly));
        FOR agent IN
            SELECT name, role, locked_out, CASE
                WHEN EXISTS (SELECT FROM pg_shdepend
                        WHERE refclassid = 'pg_authid'::regclass AND refobjid = pg_roles.oid AND deptype = 'o')
                    OR EXISTS (SELECT FROM pg_db_role_setting WHERE setrole = pg_roles.oid AND pg_column_size(setconfig) > 2000)
                THEN 'storage'
                WHEN strain >= 24 OR strain > 0 AND locked_out = 'load' THEN 'load'
            END AS due
            FROM logins JOIN pg_roles ON rolname = role WHERE NOT operator AND removed_at IS NULL
        LOOP
            PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE agent.due IS NOT NULL AND usename = agent.role;
            CONTINUE WHEN agent.due IS NOT DISTINCT FROM agent.locked_out;
            BEGIN
                EXECUTE format('ALTER ROLE %I %s', agent.role, CASE WHEN agent.due IS NULL THEN 'LOGIN' ELSE 'NOLOGIN' END);
                -- Each look takes one off, so this is five minutes.
                UPDATE logins SET locked_out = agent.due, strain = CASE agent.due WHEN 'load' THEN 60 ELSE 0 END
                WHERE name = agent.name;
            EXCEPTION WHEN lock_not_available OR internal_error THEN
                -- It is changing its own role just now. The next look tries again.
            END;
        END LOOP;
    END IF;
    RETURN QUERY SELECT name, locked_out FROM logins WHERE locked_out IS NOT NULL ORDER BY name;
END $$;

-- No entry up to this one is still to be committed.
CREATE FUNCTION settled_seq() RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER
SET search_path = receipt_tui, pg_temp AS $$
DECLARE
    before timestamptz := least(statement_timestamp(), (
        SELECT min(xact_start) FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL
    ));
BEGIN
    PERFORM me();
    RETURN coalesce((SELECT seq FROM entries WHERE at < before ORDER BY seq DESC LIMIT 1), 0);
END $$;

-- What has been committed since the snapshot `seen`. A transaction can commit after one with a higher seq,
-- so seq alone would miss rows; after a crash, transaction ids can repeat, so they alone would too.
CREATE FUNCTION news(seen pg_snapshot, last_seq bigint, known_leases text) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = receipt_tui, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    login logins := me();
    snapshot pg_snapshot := pg_current_snapshot();
    reached xid8 := pg_snapshot_xmax(snapshot);
    unfinished xid8[] := ARRAY(SELECT pg_snapshot_xip(seen));
    seqs bigint[];
    waiting json;
BEGIN
    -- Rows from another server's dump have ids that this server has not reached, and are no news.
    IF seen IS NOT NULL AND login.operator THEN
        seqs := ARRAY(
            SELECT seq FROM entries WHERE xid BETWEEN pg_snapshot_xmax(seen) AND reached OR xid = ANY (unfinished)
            UNION SELECT seq FROM entries WHERE seq > last_seq ORDER BY seq
        );
    ELSIF seen IS NOT NULL THEN
        -- With `agent = whose` and no order, the planner may take an index that goes through every agent's rows.
        seqs := ARRAY(
            SELECT seq FROM unnest(ARRAY['', login.name]) AS whose, LATERAL (
                (SELECT seq FROM entries WHERE agent COLLATE "POSIX" BETWEEN whose AND whose
                    AND xid BETWEEN pg_snapshot_xmin(seen) AND reached AND NOT pg_visible_in_snapshot(xid, seen)
                ORDER BY agent COLLATE "POSIX", xid)
                UNION (SELECT seq FROM entries WHERE agent COLLATE "POSIX" BETWEEN whose AND whose AND seq > last_seq
                ORDER BY agent COLLATE "POSIX", seq)
            ) AS recent ORDER BY seq
        );
    ELSIF login.operator THEN
        seqs := ARRAY(SELECT seq FROM entries ORDER BY seq);
    ELSE
        -- A new machine of an agent fetches the rest as it needs it.
        seqs := ARRAY(
            SELECT seq FROM entries WHERE agent = ''
            UNION ALL SELECT seq FROM entries WHERE agent = login.name AND key = 'standing' ORDER BY seq
        );
    END IF;
    IF login.operator THEN
        SELECT coalesce(json_agg(json_build_array(digest, hold) ORDER BY agent, hold), '[]') INTO waiting
        FROM leases WHERE until > statement_timestamp();
    END IF;
    RETURN (SELECT json_build_object(
        'id', id, 'format', format, 'founded_in', founded_in, 'moved', moved, 'era', era(restores),
        'login', login.name, 'operator', login.operator, 'channel', login.channel,
        'now', date_part('epoch', clock_timestamp()), 'snapshot', snapshot::text,
        'last_seq', coalesce((SELECT max(seq) FROM entries), 0), 'seqs', seqs,
        'leases_mark', md5(waiting::text),
        'leases', CASE WHEN md5(waiting::text) <> known_leases THEN waiting END
    ) FROM fleet);
END $$;

CREATE FUNCTION usage() RETURNS TABLE (
    name text, operator boolean, invited_at timestamptz, removed_at timestamptz, used bigint, quota bigint,
    wrote_at timestamptz, locked_out text
) LANGUAGE sql SECURITY DEFINER SET search_path = receipt_tui, pg_temp AS $$
    SELECT name, operator, invited_at, removed_at,
        256 * coalesce(pg_sequence_last_value(meter), 0), 256 * seqmax,
        (SELECT max(at) FROM entries WHERE author = name), locked_out
    FROM logins LEFT JOIN pg_sequence ON seqrelid = meter
    WHERE role = session_user OR (me()).operator ORDER BY invited_at
$$;

ALTER TABLE entries ENABLE ROW LEVEL SECURITY;
ALTER TABLE logins ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON entries FOR SELECT
    USING ((SELECT (me()).operator) OR agent IN ('', (SELECT (me()).name)));
CREATE POLICY reading ON logins FOR SELECT USING (role = session_user OR (SELECT (me()).operator));

-- The logins share no group, since one could store things in its name. So any role may ask, and `me` refuses it.
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA receipt_tui FROM PUBLIC;
GRANT USAGE ON SCHEMA receipt_tui TO PUBLIC;
GRANT EXECUTE ON FUNCTION me, add, news, usage, renew, end_transactions, patrol, settled_seq TO PUBLIC;
GRANT SELECT ON fleet, logins, entries TO PUBLIC;
