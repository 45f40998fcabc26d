SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA antiphon_queue;
CREATE FUNCTION antiphon_queue.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text, object_name text DEFAULT NULL::text, object_id text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN

    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    IF (object_name IS NULL) != (object_id IS NULL) THEN
        RAISE EXCEPTION 'object_name and object_id must be given together';
    END IF;
    IF object_name = '' OR object_id = '' THEN
        RAISE EXCEPTION 'object_name and object_id cannot be empty strings';
    END IF;
    IF object_name IS NOT NULL AND (class_name IS NOT NULL OR config_name IS NOT NULL) THEN
        RAISE EXCEPTION 'object_name and object_id cannot be combined with class_name or config_name';
    END IF;

    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;

    INSERT INTO "antiphon_queue".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;

    INSERT INTO "antiphon_queue".workflow_input (
        workflow_uuid, inputs
    ) VALUES (
        v_workflow_id, v_serialized_inputs
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;

    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION antiphon_queue.notifications_function() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    payload text := NEW.destination_uuid || '::' || NEW.topic;
BEGIN
    PERFORM pg_notify('dbos_notifications_channel', payload);
    RETURN NEW;
END;
$$;
CREATE FUNCTION antiphon_queue.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_topic TEXT := COALESCE(topic, '__null__topic__');
    v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
BEGIN
    INSERT INTO "antiphon_queue".notifications (
        destination_uuid, topic, message, message_uuid, serialization
    ) VALUES (
        destination_id, v_topic, message, v_message_id, 'portable_json'
    )
    ON CONFLICT (message_uuid) DO NOTHING;
    UPDATE "antiphon_queue".workflow_status
    -- Status is tested in SET, not WHERE, so the planner cannot scan idx_workflow_status_suspended.
    SET delay_until_epoch_ms = CASE WHEN status = 'SUSPENDED' THEN 0 ELSE delay_until_epoch_ms END
    WHERE workflow_uuid = destination_id
        AND suspend_key = v_topic;
EXCEPTION
    WHEN foreign_key_violation THEN
        RAISE EXCEPTION 'DBOS non-existent workflow'
            USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                ERRCODE = 'foreign_key_violation';
END;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE antiphon_queue.application_versions ( version_id text NOT NULL, version_name text NOT NULL, version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL, created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL, application_name text );
CREATE TABLE antiphon_queue.dbos_migrations ( version bigint NOT NULL );
CREATE TABLE antiphon_queue.durable_object_state ( application_name text NOT NULL, object_name text NOT NULL, object_id text NOT NULL, key text NOT NULL, value text NOT NULL, serialization text, updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL );
CREATE TABLE antiphon_queue.event_dispatch_kv ( service_name text NOT NULL, workflow_fn_name text NOT NULL, key text NOT NULL, value text, update_seq numeric(38,0), update_time numeric(38,15) );
CREATE TABLE antiphon_queue.external_objects ( object_key text NOT NULL, store_id text NOT NULL, workflow_uuid text NOT NULL, created_at bigint NOT NULL );
CREATE TABLE antiphon_queue.notifications ( message_uuid text DEFAULT gen_random_uuid() NOT NULL, destination_uuid text NOT NULL, topic text, message text NOT NULL, created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL, serialization text, consumed boolean DEFAULT false NOT NULL, consumed_by_function_id integer );
CREATE TABLE antiphon_queue.operation_outputs ( workflow_uuid text NOT NULL, function_id integer NOT NULL, function_name text DEFAULT ''::text NOT NULL, output text, error text, child_workflow_id text, started_at_epoch_ms bigint, completed_at_epoch_ms bigint, serialization text, application_name text, retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL );
CREATE TABLE antiphon_queue.queues ( queue_id text DEFAULT (gen_random_uuid())::text NOT NULL, name text NOT NULL, concurrency integer, worker_concurrency integer, rate_limit_max integer, rate_limit_period_sec double precision, priority_enabled boolean DEFAULT false NOT NULL, partition_queue boolean DEFAULT false NOT NULL, polling_interval_sec double precision DEFAULT 1.0 NOT NULL, created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL, updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL, application_name text, partition_concurrency integer, partition_worker_concurrency integer, partition_rate_limit_max integer, partition_rate_limit_period_sec double precision );
CREATE TABLE antiphon_queue.streams ( workflow_uuid text NOT NULL, key text NOT NULL, value text NOT NULL, "offset" integer NOT NULL, function_id integer DEFAULT 0 NOT NULL, serialization text );
CREATE TABLE antiphon_queue.workflow_events ( workflow_uuid text NOT NULL, key text NOT NULL, value text NOT NULL, serialization text );
CREATE TABLE antiphon_queue.workflow_events_history ( workflow_uuid text NOT NULL, function_id integer NOT NULL, key text NOT NULL, value text NOT NULL, serialization text );
CREATE TABLE antiphon_queue.workflow_input ( workflow_uuid text NOT NULL, inputs text, retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL );
CREATE TABLE antiphon_queue.workflow_output ( workflow_uuid text NOT NULL, output text, error text, retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL );
CREATE TABLE antiphon_queue.workflow_schedules ( schedule_id text NOT NULL, schedule_name text NOT NULL, workflow_name text NOT NULL, workflow_class_name text, schedule text NOT NULL, status text DEFAULT 'ACTIVE'::text NOT NULL, context text NOT NULL, last_fired_at text, automatic_backfill boolean DEFAULT false NOT NULL, cron_timezone text, queue_name text, application_name text, object_name text, object_id text, queue_partition_key text );
CREATE TABLE antiphon_queue.workflow_status ( workflow_uuid text NOT NULL, status text, name text, authenticated_user text, assumed_role text, authenticated_roles text, request text, output text, error text, executor_id text, created_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL, updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL, application_version text, application_id text, class_name character varying(255) DEFAULT NULL::character varying, config_name character varying(255) DEFAULT NULL::character varying, recovery_attempts bigint DEFAULT 0, queue_name text, workflow_timeout_ms bigint, workflow_deadline_epoch_ms bigint, inputs text, started_at_epoch_ms bigint, deduplication_id text, priority integer DEFAULT 0 NOT NULL, queue_partition_key text, forked_from text, owner_xid text, parent_workflow_id text, serialization text, delay_until_epoch_ms bigint, was_forked_from boolean DEFAULT false NOT NULL, rate_limited boolean DEFAULT false NOT NULL, completed_at bigint, attributes jsonb, schedule_name text, debounce_deadline_epoch_ms bigint, is_debounced boolean DEFAULT false NOT NULL, application_name text, creator_xid text, suspend_key text, archive_pending boolean, result_waiter_ids text[], object_name text, object_id text );
CREATE TABLE public.antiphon_version ( version_num character varying(32) NOT NULL );
CREATE TABLE public.app_versions ( company character varying NOT NULL, version character varying NOT NULL, name character varying NOT NULL, definition json NOT NULL, created_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL );
CREATE TABLE public.approaches ( company character varying NOT NULL, id character varying NOT NULL, session character varying NOT NULL );
CREATE TABLE public.approvals ( company character varying NOT NULL, call character varying NOT NULL, session character varying NOT NULL, seq integer NOT NULL, status character varying NOT NULL, asked_at timestamp with time zone NOT NULL, expires_at timestamp with time zone NOT NULL, decision integer );
CREATE TABLE public.documents ( company character varying NOT NULL, id character varying NOT NULL, app character varying NOT NULL, base character varying NOT NULL, name character varying NOT NULL, uploaded boolean NOT NULL, size bigint NOT NULL, digest character varying NOT NULL, wanted character varying, edition character varying, recipe character varying, passages integer NOT NULL, error text, warning text, stamp integer NOT NULL, updated_at timestamp with time zone NOT NULL );
CREATE TABLE public.events ( company character varying NOT NULL, session character varying NOT NULL, seq integer NOT NULL, version integer NOT NULL, type character varying NOT NULL, data json NOT NULL );
CREATE TABLE public.files ( company character varying NOT NULL, id character varying NOT NULL, session character varying NOT NULL, about json NOT NULL, content bytea NOT NULL );
CREATE TABLE public.passages ( company character varying NOT NULL, edition character varying NOT NULL, number integer NOT NULL, place text NOT NULL, text text NOT NULL, terms bytea NOT NULL, vector bytea NOT NULL, digest character varying NOT NULL );
CREATE TABLE public.saved ( company character varying NOT NULL, app character varying NOT NULL, key character varying NOT NULL, value text NOT NULL );
CREATE TABLE public.sessions ( id character varying NOT NULL, company character varying NOT NULL, app character varying NOT NULL, app_version character varying NOT NULL, channel character varying NOT NULL, token_hash character varying NOT NULL, "user" json NOT NULL, created_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL, user_key character varying, outcome character varying, active_at timestamp with time zone, callback json, operator character varying );
CREATE TABLE public.signing_keys ( company character varying NOT NULL, private_key bytea NOT NULL );
CREATE TABLE public.uploads ( company character varying NOT NULL, document character varying NOT NULL, content bytea NOT NULL );
CREATE TABLE public.usage ( id bigint NOT NULL, company character varying NOT NULL, session character varying NOT NULL, model character varying NOT NULL, input_tokens integer NOT NULL, output_tokens integer NOT NULL, created_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL );
CREATE SEQUENCE public.usage_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.usage_id_seq OWNED BY public.usage.id;
ALTER TABLE ONLY public.usage ALTER COLUMN id SET DEFAULT nextval('public.usage_id_seq'::regclass);
INSERT INTO antiphon_queue.application_versions VALUES ('68b208ad-7462-4059-b8b0-5300758f93f4', 'antiphon', 1798582700155, 1798582700155, 'antiphon');
INSERT INTO antiphon_queue.dbos_migrations VALUES (142);
INSERT INTO antiphon_queue.queues VALUES ('e1ef6209-6a46-4187-a141-89036f7a8efd', 'runs', NULL, 1, NULL, NULL, true, false, 0.5, 1798582700090, 1798582700089, 'antiphon', NULL, NULL, NULL, NULL);
INSERT INTO antiphon_queue.queues VALUES ('4e9d194d-fbc1-4917-8c5a-e1b0a3ccaab1', 'deliveries', NULL, NULL, NULL, NULL, true, true, 0.5, 1798582700108, 1798582700107, 'antiphon', 1, NULL, NULL, NULL);
INSERT INTO antiphon_queue.workflow_input VALUES ('01798582701421709348-9cf3eb23', '{"namedArgs":{},"positionalArgs":[{"kind":"advance","company":"default","session":"da9ceac1eebf48fcb7cc4c38016ba94e","seq":4,"stamp":1798582701.413017}]}', 1798582701437);
INSERT INTO antiphon_queue.workflow_input VALUES ('01798582702640394234-3f07ad69', '{"namedArgs":{},"positionalArgs":[{"kind":"start","company":"default","session":"8f2f396bfb90aef4410d68998a177909","seq":0,"stamp":0}]}', 1798582702642);
INSERT INTO antiphon_queue.workflow_input VALUES ('01798582702755418138-65d4f87c', '{"namedArgs":{},"positionalArgs":[{"kind":"resume","company":"default","session":"8f2f396bfb90aef4410d68998a177909","seq":8,"stamp":1798582702.752556}]}', 1798582702757);
INSERT INTO antiphon_queue.workflow_input VALUES ('01798582702805561655-1392f42c', '{"namedArgs":{},"positionalArgs":[{"kind":"start","company":"default","session":"3a06d20cb51082beb8cccb593eb7f524","seq":0,"stamp":0}]}', 1798582702811);
INSERT INTO antiphon_queue.workflow_input VALUES ('01798582702927580503-11561d0e', '{"namedArgs":{},"positionalArgs":[{"kind":"start","company":"default","session":"e2a8236c8d724185b7b05fb07202f6b3","seq":0,"stamp":0}]}', 1798582702941);
INSERT INTO antiphon_queue.workflow_output VALUES ('01798582702640394234-3f07ad69', 'null', NULL, 1798582702793);
INSERT INTO antiphon_queue.workflow_status VALUES ('01798582701421709348-9cf3eb23', 'DELAYED', 'deliveries', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798582701431, 1798582701431, 'antiphon', NULL, NULL, NULL, 0, 'deliveries', NULL, NULL, NULL, NULL, NULL, 0, '01f97bcfddad22a5caef11dcf3e9a05a', NULL, NULL, NULL, 'portable_json', 1830118701413, false, false, NULL, 'null', NULL, NULL, false, 'antiphon', '47aba1e0-0899-4471-b8a9-3db954007d6e', NULL, NULL, NULL, NULL, NULL);
INSERT INTO antiphon_queue.workflow_status VALUES ('01798582702755418138-65d4f87c', 'DELAYED', 'runs', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798582702756, 1798582702756, 'antiphon', NULL, NULL, NULL, 0, 'runs', NULL, NULL, NULL, NULL, NULL, 1, NULL, NULL, NULL, NULL, 'portable_json', 1830118702752, false, false, NULL, 'null', NULL, NULL, false, 'antiphon', '4d0c1d53-b427-4933-bda9-40f5721c7aef', NULL, NULL, NULL, NULL, NULL);
INSERT INTO antiphon_queue.workflow_status VALUES ('01798582702640394234-3f07ad69', 'SUCCESS', 'runs', NULL, NULL, NULL, NULL, NULL, NULL, 'local', 1798582702642, 1798582702793, 'antiphon', NULL, NULL, NULL, 1, 'runs', NULL, NULL, NULL, 1798582702676, NULL, 2, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798582702793, 'null', NULL, NULL, false, 'antiphon', '50b811e0-078e-4fd2-93a1-aff29fd0f0de', NULL, NULL, NULL, NULL, NULL);
INSERT INTO antiphon_queue.workflow_status VALUES ('01798582702805561655-1392f42c', 'PENDING', 'runs', NULL, NULL, NULL, NULL, NULL, NULL, 'local', 1798582702807, 1798582702844, 'antiphon', NULL, NULL, NULL, 1, 'runs', NULL, NULL, NULL, 1798582702844, NULL, 2, NULL, NULL, '54d57a07-6df4-4d13-bf11-5ca6ee2c3e2e', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'antiphon', '0d91b806-90d2-4d4b-8646-5b487e0ffd87', NULL, NULL, NULL, NULL, NULL);
INSERT INTO antiphon_queue.workflow_status VALUES ('01798582702927580503-11561d0e', 'ENQUEUED', 'runs', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798582702932, 1798582702933, 'antiphon', NULL, NULL, NULL, 0, 'runs', NULL, NULL, NULL, NULL, NULL, 2, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'antiphon', 'a2d1df86-c17e-4b59-85a2-b47476352da8', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.antiphon_version VALUES ('0005');
INSERT INTO public.app_versions VALUES ('default', '65662196ec1b45b700a0a62135fe9047', 'shop', '{"name": "shop", "greeting": "Hello.", "models": {"default": {"base_url": "${OUTSIDE}/v1", "model": "scripted"}}, "agents": {"clerk": {"goal": "Help", "dialogue": true, "tools": ["block_card", "refund"], "knowledge": ["handbook"]}}, "tools": {"block_card": {"http": {"url": "http://127.0.0.1:${OUTSIDE_PORT}/tools/block_card", "method": "POST"}, "parameters": {"type": "object", "properties": {"number": {"type": "string"}}}, "confirm": {"text": "Block card {{ args.number }}?", "expires_s": 31536000.0}}, "refund": {"http": {"url": "http://127.0.0.1:${OUTSIDE_PORT}/tools/refund", "method": "POST"}, "parameters": {"type": "object", "properties": {"number": {"type": "string"}}}, "bind": {"customer": "{{ user.id }}"}, "confirm": {"by": "operator", "expires_s": 31536000.0}}}, "knowledge": {"handbook": {"embeddings": {"base_url": "${OUTSIDE}/v1", "model": "scripted"}}}}', '2026-12-29 22:18:18.765594+00');
INSERT INTO public.app_versions VALUES ('default', '8549932f93483f7a7daf6cffbd4aec12', 'errands', '{"name": "errands", "start": "counting", "models": {"default": {"base_url": "${OUTSIDE}/v1", "model": "scripted"}}, "agents": {"writer": {"goal": "Write", "query": "{{ trigger.input }}"}}, "tools": {"pay": {"http": {"url": "http://127.0.0.1:${OUTSIDE_PORT}/tools/pay", "method": "POST"}, "parameters": {"type": "object", "properties": {"number": {"type": "string"}}}, "confirm": {"by": "operator", "expires_s": 31536000.0}}}, "steps": {"counting": {"next": "choosing", "save": "runs", "value": "{{ (saved or 0) + 1 }}"}, "choosing": {"next": "writer", "branch": [{"when": "{{ trigger.input == ''pay'' }}", "next": "paying"}, {"when": "{{ trigger.input == ''count'' }}", "next": "total"}]}, "paying": {"tool": "pay", "args": {"number": "9"}}, "total": {"load": "runs"}}}', '2026-12-29 22:18:18.881696+00');
INSERT INTO public.app_versions VALUES ('default', '866c38b63d24639a47544574103d6a1e', 'line', '{"name": "line", "models": {"default": {"base_url": "${OUTSIDE}/v1", "model": "scripted"}}, "speech": {"vad": {"model": "webrtc"}, "stt": {"base_url": "${OUTSIDE}/v1", "model": "scripted"}, "tts": {"base_url": "${OUTSIDE}/v1", "model": "scripted", "voice": "hiss"}}, "agents": {"clerk": {"goal": "Help", "dialogue": true}}, "channels": {"twilio": {"account_sid": "AC00000000000000000000000000000000", "auth_token": "********"}}}', '2026-12-29 22:18:18.913221+00');
INSERT INTO public.approvals VALUES ('default', 'call_f3ef58d669a94e86b086bd2e12a84385', 'da9ceac1eebf48fcb7cc4c38016ba94e', 4, 'pending', '2026-12-29 22:18:21.413017+00', '2127-12-05 22:18:21.412977+00', NULL);
INSERT INTO public.approvals VALUES ('default', 'call_adf2de45cc9f40f7bd329e69458f6cca', '8f2f396bfb90aef4410d68998a177909', 8, 'pending', '2026-12-29 22:18:22.752556+00', '2127-12-05 22:18:22.752529+00', NULL);
INSERT INTO public.documents VALUES ('default', '4accd84f9ca3cbb525aa424bb7257c78', 'shop', 'handbook', 'rules.md', true, 51, '97e702654fb2041767133be79be77bcb', '6dc4628579f6798ddbb539ccfc1fe761', '6dc4628579f6798ddbb539ccfc1fe761', '0d5eff1bc5dad7da3567c030d9131393', 1, NULL, NULL, 261294147, '2026-12-29 22:18:20.610236+00');
INSERT INTO public.events VALUES ('default', '8af950d78fa8493eb6fc227a09ba500a', 1, 1, 'agent', '{"at": "2026-12-29T22:18:21.053577Z", "reply": "086adc477b3042409a7aacaaaa51357d", "agent": "clerk", "text": "Hello.", "interrupted": false, "seen": null, "asks": null, "timing": null, "extra": {}, "operator": false, "sources": []}');
INSERT INTO public.events VALUES ('default', '8af950d78fa8493eb6fc227a09ba500a', 2, 1, 'user', '{"at": "2026-12-29T22:18:21.245226Z", "id": "m1", "text": "Can I return it? \u041f\u0440\u0438\u0432\u0435\u0442", "spoken": false, "keyed": false, "continues": false, "files": [{"id": "168546bf5dca81941c30257b09d70c8e", "name": "scan.bin", "type": "application/octet-stream", "size": 56, "excerpt": null}]}');
INSERT INTO public.events VALUES ('default', '8af950d78fa8493eb6fc227a09ba500a', 3, 1, 'agent', '{"at": "2026-12-29T22:18:21.307858Z", "reply": "44b5d505142d4127a8fa3ae75aafc27f", "agent": "clerk", "text": "Answer 1. none", "interrupted": false, "seen": 2, "asks": null, "timing": null, "extra": {}, "operator": false, "sources": [{"base": "handbook", "document": "rules.md", "place": "Returns", "excerpt": "You may return a bicycle within 30 days."}]}');
INSERT INTO public.events VALUES ('default', '8af950d78fa8493eb6fc227a09ba500a', 4, 1, 'user', '{"at": "2026-12-29T22:18:21.323834Z", "id": "m2", "text": "Call block_card for 1234", "spoken": false, "keyed": false, "continues": false, "files": []}');
INSERT INTO public.events VALUES ('default', '8af950d78fa8493eb6fc227a09ba500a', 5, 1, 'tools_requested', '{"at": "2026-12-29T22:18:21.351493Z", "agent": "clerk", "calls": [{"id": "call_d177e7599ca248d59b792764ff6f61e2", "model_id": "call_1", "name": "block_card", "arguments": {"number": "1234"}, "extra": {}, "kind": "tool", "result": "", "source": "block_card", "target": "block_card", "bound": {}, "digest": "45b4570801fe506b0636a835b261642578245dc58e10154b1ee13b1227843f58", "writes": true, "confirm_by": "user", "twin": null, "retry_of": null}], "seen": 4, "parent": null, "step": null, "extra": {}}');
INSERT INTO public.events VALUES ('default', '8af950d78fa8493eb6fc227a09ba500a', 6, 1, 'confirmation', '{"at": "2026-12-29T22:18:21.359871Z", "call": "call_d177e7599ca248d59b792764ff6f61e2", "tool": "block_card", "text": "Block card 1234?", "arguments": {"number": "1234"}, "by": "user", "expires_at": "2127-12-05T22:18:21.359846Z", "prepared": null, "spoken": false}');
INSERT INTO public.events VALUES ('default', 'da9ceac1eebf48fcb7cc4c38016ba94e', 1, 1, 'agent', '{"at": "2026-12-29T22:18:21.369285Z", "reply": "7a61e2088d4d4178a49a20f20d158cfb", "agent": "clerk", "text": "Hello.", "interrupted": false, "seen": null, "asks": null, "timing": null, "extra": {}, "operator": false, "sources": []}');
INSERT INTO public.events VALUES ('default', 'da9ceac1eebf48fcb7cc4c38016ba94e', 2, 1, 'user', '{"at": "2026-12-29T22:18:21.383232Z", "id": "a55604d5497749669bae324f0e31db76", "text": "Call refund for 7", "spoken": false, "keyed": false, "continues": false, "files": []}');
INSERT INTO public.events VALUES ('default', 'da9ceac1eebf48fcb7cc4c38016ba94e', 3, 1, 'tools_requested', '{"at": "2026-12-29T22:18:21.404099Z", "agent": "clerk", "calls": [{"id": "call_f3ef58d669a94e86b086bd2e12a84385", "model_id": "call_1", "name": "refund", "arguments": {"number": "7"}, "extra": {}, "kind": "tool", "result": "", "source": "refund", "target": "refund", "bound": {"customer": "42"}, "digest": "ae84a58207da5576d59f4682830685c2a3ec526297518048314d3a7943f2c5f6", "writes": true, "confirm_by": "operator", "twin": null, "retry_of": null}], "seen": 2, "parent": null, "step": null, "extra": {}}');
INSERT INTO public.events VALUES ('default', 'da9ceac1eebf48fcb7cc4c38016ba94e', 4, 1, 'confirmation', '{"at": "2026-12-29T22:18:21.413017Z", "call": "call_f3ef58d669a94e86b086bd2e12a84385", "tool": "refund", "text": "Refund. Shall I go ahead?", "arguments": {"number": "7"}, "by": "operator", "expires_at": "2127-12-05T22:18:21.412977Z", "prepared": null, "spoken": false}');
INSERT INTO public.events VALUES ('default', 'a08904df06d74b9caff5fb590c54ceb0', 1, 1, 'trigger', '{"at": "2026-12-29T22:18:21.466550Z", "trigger": {"type": "call", "channel": "twilio", "direction": "inbound", "from": "+15551886256", "to": "+15550100000", "id": "CA5f1ba7582f3645afa05852089a9c4731"}, "start": null}');
INSERT INTO public.events VALUES ('default', 'a08904df06d74b9caff5fb590c54ceb0', 2, 1, 'user', '{"at": "2026-12-29T22:18:21.476559Z", "id": "ad0d2c4d69d14691a68b98f0a000785e", "text": "12", "spoken": false, "keyed": true, "continues": false, "files": []}');
INSERT INTO public.events VALUES ('default', 'a08904df06d74b9caff5fb590c54ceb0', 3, 1, 'agent', '{"at": "2026-12-29T22:18:22.486280Z", "reply": "e6d5ea40eaf04ca7a530d702d87c3d7b", "agent": "clerk", "text": "Answer 1. none", "interrupted": false, "seen": 2, "asks": null, "timing": null, "extra": {}, "operator": false, "sources": []}');
INSERT INTO public.events VALUES ('default', 'a08904df06d74b9caff5fb590c54ceb0', 4, 1, 'ended', '{"at": "2026-12-29T22:18:22.529341Z", "reason": "hung_up"}');
INSERT INTO public.events VALUES ('default', '8f2f396bfb90aef4410d68998a177909', 1, 1, 'trigger', '{"at": "2026-12-29T22:18:22.632394Z", "trigger": {"type": "api", "input": "pay"}, "start": null}');
INSERT INTO public.events VALUES ('default', '8f2f396bfb90aef4410d68998a177909', 2, 1, 'user', '{"at": "2026-12-29T22:18:22.632375Z", "id": "input", "text": "pay", "spoken": false, "keyed": false, "continues": false, "files": []}');
INSERT INTO public.events VALUES ('default', '8f2f396bfb90aef4410d68998a177909', 3, 1, 'started', '{"at": "2026-12-29T22:18:22.704091Z"}');
INSERT INTO public.events VALUES ('default', '8f2f396bfb90aef4410d68998a177909', 4, 1, 'saved', '{"at": "2026-12-29T22:18:22.723205Z", "key": "runs", "value": 1}');
INSERT INTO public.events VALUES ('default', '8f2f396bfb90aef4410d68998a177909', 5, 1, 'step_finished', '{"at": "2026-12-29T22:18:22.723243Z", "step": "counting", "output": 1, "next": "choosing", "input": "runs", "vars": {}, "status": "done", "sources": []}');
INSERT INTO public.events VALUES ('default', '8f2f396bfb90aef4410d68998a177909', 6, 1, 'step_finished', '{"at": "2026-12-29T22:18:22.741910Z", "step": "choosing", "output": "paying", "next": "paying", "input": "{{ trigger.input == ''pay'' }}", "vars": {}, "status": "done", "sources": []}');
INSERT INTO public.events VALUES ('default', '8f2f396bfb90aef4410d68998a177909', 7, 1, 'tools_requested', '{"at": "2026-12-29T22:18:22.744200Z", "agent": "writer", "calls": [{"id": "call_adf2de45cc9f40f7bd329e69458f6cca", "model_id": "call_adf2de45cc9f40f7bd329e69458f6cca", "name": "pay", "arguments": {"number": "9"}, "extra": {}, "kind": "tool", "result": "", "source": "pay", "target": "pay", "bound": {}, "digest": "b1c2c23584c670b33696f7b08ece33dda411969830d1527cdf48a452b45060ee", "writes": true, "confirm_by": "operator", "twin": null, "retry_of": null}], "seen": 6, "parent": null, "step": "paying", "extra": {}}');
INSERT INTO public.events VALUES ('default', '8f2f396bfb90aef4410d68998a177909', 8, 1, 'confirmation', '{"at": "2026-12-29T22:18:22.752556Z", "call": "call_adf2de45cc9f40f7bd329e69458f6cca", "tool": "pay", "text": "Pay. Shall I go ahead?", "arguments": {"number": "9"}, "by": "operator", "expires_at": "2127-12-05T22:18:22.752529Z", "prepared": null, "spoken": false}');
INSERT INTO public.events VALUES ('default', '3a06d20cb51082beb8cccb593eb7f524', 1, 1, 'trigger', '{"at": "2026-12-29T22:18:22.798665Z", "trigger": {"type": "api", "input": "Slowly"}, "start": null}');
INSERT INTO public.events VALUES ('default', '3a06d20cb51082beb8cccb593eb7f524', 2, 1, 'user', '{"at": "2026-12-29T22:18:22.798650Z", "id": "input", "text": "Slowly", "spoken": false, "keyed": false, "continues": false, "files": []}');
INSERT INTO public.events VALUES ('default', '3a06d20cb51082beb8cccb593eb7f524', 3, 1, 'started', '{"at": "2026-12-29T22:18:22.869599Z"}');
INSERT INTO public.events VALUES ('default', '3a06d20cb51082beb8cccb593eb7f524', 4, 1, 'saved', '{"at": "2026-12-29T22:18:22.881363Z", "key": "runs", "value": 2}');
INSERT INTO public.events VALUES ('default', '3a06d20cb51082beb8cccb593eb7f524', 5, 1, 'step_finished', '{"at": "2026-12-29T22:18:22.881391Z", "step": "counting", "output": 2, "next": "choosing", "input": "runs", "vars": {}, "status": "done", "sources": []}');
INSERT INTO public.events VALUES ('default', 'e2a8236c8d724185b7b05fb07202f6b3', 1, 1, 'trigger', '{"at": "2026-12-29T22:18:22.918779Z", "trigger": {"type": "api", "input": "Next"}, "start": null}');
INSERT INTO public.events VALUES ('default', 'e2a8236c8d724185b7b05fb07202f6b3', 2, 1, 'user', '{"at": "2026-12-29T22:18:22.918756Z", "id": "input", "text": "Next", "spoken": false, "keyed": false, "continues": false, "files": []}');
INSERT INTO public.events VALUES ('default', '3a06d20cb51082beb8cccb593eb7f524', 6, 1, 'step_finished', '{"at": "2026-12-29T22:18:22.897752Z", "step": "choosing", "output": "writer", "next": "writer", "input": null, "vars": {}, "status": "done", "sources": []}');
INSERT INTO public.files VALUES ('default', '168546bf5dca81941c30257b09d70c8e', '8af950d78fa8493eb6fc227a09ba500a', '{"name": "scan.bin", "type": "application/octet-stream", "size": 56, "excerpt": null}', '\xc8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedfe0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff');
INSERT INTO public.passages VALUES ('default', '6dc4628579f6798ddbb539ccfc1fe761', 0, 'Returns', 'You may return a bicycle within 30 days.', '\x0f3f9ea70f3f9ea7eb04bb1804b86b8f63476b939029a0e5', '\x003c0000', 'fbf9e12a3196d970e33d99194ba1495c');
INSERT INTO public.saved VALUES ('default', 'errands', 'runs', '2');
INSERT INTO public.sessions VALUES ('8af950d78fa8493eb6fc227a09ba500a', 'default', 'shop', '65662196ec1b45b700a0a62135fe9047', 'web', '401a6f7af2944cae54d7ad6196339c3520808448a69370f3906b3750df8df761', '{}', '2026-12-29 22:18:21.038134+00', NULL, NULL, '2026-12-29 22:18:21.323834+00', 'null', NULL);
INSERT INTO public.sessions VALUES ('da9ceac1eebf48fcb7cc4c38016ba94e', 'default', 'shop', '65662196ec1b45b700a0a62135fe9047', 'api', 'e9da6694920c039fd694c5269f4d07898226a4ba5c101a07918e20e8cf3fa4fa', '{"id": "42"}', '2026-12-29 22:18:21.365856+00', '73475cb40a568e8da8a045ced110137e', NULL, '2026-12-29 22:18:21.383232+00', 'null', NULL);
INSERT INTO public.sessions VALUES ('a08904df06d74b9caff5fb590c54ceb0', 'default', 'line', '866c38b63d24639a47544574103d6a1e', 'twilio', '9f7298c4741e63cedb6f95765936691675632a850f396247267752e8d7572fa1', '{"phone": "+15551886256"}', '2026-12-29 22:18:21.46653+00', NULL, 'hung_up', '2026-12-29 22:18:21.476559+00', 'null', NULL);
INSERT INTO public.sessions VALUES ('8f2f396bfb90aef4410d68998a177909', 'default', 'errands', '8549932f93483f7a7daf6cffbd4aec12', 'run', '2e4c32fcbb2d0d44e76c7fced326651c0be2097704170ee9dd49c078b9cd96f3', '{}', '2026-12-29 22:18:22.632487+00', NULL, NULL, '2026-12-29 22:18:22.632375+00', 'null', NULL);
INSERT INTO public.sessions VALUES ('3a06d20cb51082beb8cccb593eb7f524', 'default', 'errands', '8549932f93483f7a7daf6cffbd4aec12', 'run', '528c833b83f5dfcf4ee11a957b048c1f06a4b8a88a4dda5f7c044b9d657c7be6', '{}', '2026-12-29 22:18:22.798751+00', NULL, NULL, '2026-12-29 22:18:22.79865+00', 'null', NULL);
INSERT INTO public.sessions VALUES ('e2a8236c8d724185b7b05fb07202f6b3', 'default', 'errands', '8549932f93483f7a7daf6cffbd4aec12', 'run', '1548611e46c2b10e7c4de6d671cdbb9a70650c739460eb6ed450617b9171c68e', '{}', '2026-12-29 22:18:22.918918+00', NULL, NULL, '2026-12-29 22:18:22.918756+00', 'null', NULL);
INSERT INTO public.signing_keys VALUES ('default', '\xda1aa6457af9d6440ea9c2ececbdeeb84b1b3ac85a90bc36b086d60e34e5daf2');
INSERT INTO public.uploads VALUES ('default', '4accd84f9ca3cbb525aa424bb7257c78', '\x232052657475726e730a0a596f75206d61792072657475726e20612062696379636c652077697468696e20333020646179732e');
INSERT INTO public.usage VALUES (1, 'default', '8af950d78fa8493eb6fc227a09ba500a', 'default', 100, 1, '2026-12-29 22:18:21.319526+00');
INSERT INTO public.usage VALUES (2, 'default', '8af950d78fa8493eb6fc227a09ba500a', 'default', 100, 1, '2026-12-29 22:18:21.357047+00');
INSERT INTO public.usage VALUES (3, 'default', 'da9ceac1eebf48fcb7cc4c38016ba94e', 'default', 100, 1, '2026-12-29 22:18:21.409597+00');
INSERT INTO public.usage VALUES (4, 'default', 'a08904df06d74b9caff5fb590c54ceb0', 'default', 100, 1, '2026-12-29 22:18:22.492996+00');
SELECT pg_catalog.setval('public.usage_id_seq', 4, true);
ALTER TABLE ONLY antiphon_queue.application_versions ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY antiphon_queue.application_versions ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY antiphon_queue.dbos_migrations ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY antiphon_queue.durable_object_state ADD CONSTRAINT durable_object_state_pkey PRIMARY KEY (application_name, object_name, object_id, key);
ALTER TABLE ONLY antiphon_queue.event_dispatch_kv ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY antiphon_queue.external_objects ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY antiphon_queue.notifications ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY antiphon_queue.operation_outputs ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY antiphon_queue.queues ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY antiphon_queue.queues ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY antiphon_queue.streams ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY antiphon_queue.workflow_events_history ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY antiphon_queue.workflow_events ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY antiphon_queue.workflow_input ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY antiphon_queue.workflow_output ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY antiphon_queue.workflow_schedules ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY antiphon_queue.workflow_schedules ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY antiphon_queue.workflow_status ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY public.antiphon_version ADD CONSTRAINT antiphon_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.app_versions ADD CONSTRAINT app_versions_pkey PRIMARY KEY (company, version);
ALTER TABLE ONLY public.approaches ADD CONSTRAINT approaches_pkey PRIMARY KEY (company, id);
ALTER TABLE ONLY public.approvals ADD CONSTRAINT approvals_pkey PRIMARY KEY (company, call);
ALTER TABLE ONLY public.documents ADD CONSTRAINT documents_pkey PRIMARY KEY (company, id);
ALTER TABLE ONLY public.events ADD CONSTRAINT events_pkey PRIMARY KEY (company, session, seq);
ALTER TABLE ONLY public.files ADD CONSTRAINT files_pkey PRIMARY KEY (company, id);
ALTER TABLE ONLY public.passages ADD CONSTRAINT passages_pkey PRIMARY KEY (company, edition, number);
ALTER TABLE ONLY public.saved ADD CONSTRAINT saved_pkey PRIMARY KEY (company, app, key);
ALTER TABLE ONLY public.sessions ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.signing_keys ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (company);
ALTER TABLE ONLY public.uploads ADD CONSTRAINT uploads_pkey PRIMARY KEY (company, document);
ALTER TABLE ONLY public.usage ADD CONSTRAINT usage_pkey PRIMARY KEY (id);
CREATE INDEX idx_application_versions_owner_timestamp ON antiphon_queue.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON antiphon_queue.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_external_objects_store_created_at ON antiphon_queue.external_objects USING btree (store_id, created_at);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON antiphon_queue.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON antiphon_queue.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON antiphon_queue.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON antiphon_queue.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_archive_pending ON antiphon_queue.workflow_status USING btree (application_name, completed_at, workflow_uuid) WHERE (archive_pending IS TRUE);
CREATE INDEX idx_workflow_status_attributes ON antiphon_queue.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON antiphon_queue.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON antiphon_queue.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON antiphon_queue.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON antiphon_queue.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON antiphon_queue.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON antiphon_queue.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_object ON antiphon_queue.workflow_status USING btree (object_name, created_at) INCLUDE (application_name) WHERE (object_name IS NOT NULL);
CREATE INDEX idx_workflow_status_object_id ON antiphon_queue.workflow_status USING btree (object_id, created_at) INCLUDE (application_name) WHERE (object_id IS NOT NULL);
CREATE INDEX idx_workflow_status_parent_workflow_id ON antiphon_queue.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON antiphon_queue.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON antiphon_queue.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON antiphon_queue.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON antiphon_queue.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON antiphon_queue.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON antiphon_queue.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON antiphon_queue.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON antiphon_queue.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON antiphon_queue.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON antiphon_queue.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON antiphon_queue.workflow_status USING btree (created_at);
CREATE INDEX approaches_by_session ON public.approaches USING btree (session);
CREATE INDEX approvals_by_session ON public.approvals USING btree (session);
CREATE INDEX approvals_by_status ON public.approvals USING btree (company, status, asked_at, call);
CREATE INDEX documents_by_base ON public.documents USING btree (company, app, base, stamp);
CREATE INDEX events_by_session ON public.events USING btree (session);
CREATE INDEX files_by_session ON public.files USING btree (session);
CREATE INDEX sessions_by_activity ON public.sessions USING btree (company, app, outcome, active_at);
CREATE INDEX sessions_by_app ON public.sessions USING btree (company, app, created_at, id);
CREATE INDEX sessions_by_operator ON public.sessions USING btree (operator);
CREATE INDEX sessions_by_time ON public.sessions USING btree (company, created_at, id);
CREATE INDEX sessions_by_user ON public.sessions USING btree (company, user_key, created_at, id);
CREATE INDEX usage_by_session ON public.usage USING btree (company, session);
CREATE TRIGGER dbos_notifications_trigger AFTER INSERT ON antiphon_queue.notifications FOR EACH ROW EXECUTE FUNCTION antiphon_queue.notifications_function();
ALTER TABLE ONLY antiphon_queue.notifications ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES antiphon_queue.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY antiphon_queue.streams ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES antiphon_queue.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY antiphon_queue.workflow_events_history ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES antiphon_queue.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY antiphon_queue.workflow_events ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES antiphon_queue.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY public.approaches ADD CONSTRAINT approaches_session FOREIGN KEY (session) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.approvals ADD CONSTRAINT approvals_session FOREIGN KEY (session) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events ADD CONSTRAINT events_session FOREIGN KEY (session) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.files ADD CONSTRAINT files_session FOREIGN KEY (session) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions ADD CONSTRAINT sessions_app_version FOREIGN KEY (company, app_version) REFERENCES public.app_versions(company, version);
ALTER TABLE ONLY public.uploads ADD CONSTRAINT uploads_document FOREIGN KEY (company, document) REFERENCES public.documents(company, id) ON DELETE CASCADE;
