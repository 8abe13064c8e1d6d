"""The vocabulary's data: how each field's label is spelled.

Case, accents, spacing, numbering, emphasis, brackets and a plural `s` don't matter. `*` stands for any further
words. Exact spellings win over starred ones; among starred ones, the earlier field wins. Where a receipt has
one value, the earlier spelling wins.
"""

FIELDS = {
    "publish_blockers": "publish blocker, publishing blocker, publication blocker",
    "unsafe_actions": "next unsafe action, unsafe action, unsafe next action, unsafe next step",
    "blockers": """
        blocker, blocked, blocking, blocked by, blocked on, blocked reason, block reason, waiting on, waiting for,
        impediment, stuck on, roadblock, obstacle, showstopper, needs human, * blocker, blocker *, blocked *,
        blocking *, * blocking on, * blocking issue, blocking issue, blocking item, * is blocked, * currently blocked,
        * still blocked, * what is blocking *, waiting on *, waiting for *, bloqueo, bloqueio, bloqueador,
        bloqueadore, bloqueante, bloqueado, impedimento, blocage, bloquant, point bloquant, blockade, blockaden,
        blockiert, hindernisse, bloqueo *, bloqueio *, * bloqueo, * bloqueio, blocage *, * blocage, bloqueadore *,
        ブロッカー, 阻塞, *ブロッカー*, *ブロック中*, ブロック, ブロック要因, *阻害*, *阻塞*, *卡点*, *卡點*, 阻碍,
        *블로커*, *차단*, *막힌*, *блокер*, *блокир*
    """,
    "open_questions": """
        open question, open item, question, uncertainty, uncertainties, unknown, unresolved, open point,
        open decision, pending decision, decision needed, decision required, needs decision, clarification needed,
        * open question *, * question, question for *, question to *, unresolved *, * unknown, * uncertainty,
        * open decision *, * pending decision *, decision needed *, decision pending, * decision needed,
        * decision required, * awaiting decision, * needs decision, * user decision, * owner decision needed,
        decision for *, * to decide, decision to make, open question *, * ambiguities, * punto abierto,
        * point ouvert, *待用户*, *待拍板*, *判断待ち*, *결정 필요*, pregunta, duda, pergunta, duvida,
        pregunta abierta, pregunta pendiente, pergunta aberta, pergunta em aberto, questoe em aberto, questoe aberta,
        duvida em aberto, decisione pendiente, decisoe pendente, question ouverte, question en suspen, offene fragen,
        offene punkte, fragen, *未解決*, *未解决*, *未決*, *未决*, *質問*, *疑問*, *疑问*, *要確認*, *待确认*,
        *待確認*, *开放问题*, *待决*, 確認事項, *미해결*, *질문, *질문 사항, *вопрос*
    """,
    "rollback": """
        rollback, roll back, recovery, mitigation, undo, revert, backout, reversal method, how to undo, how to revert,
        how to roll back, to revert, to undo, to roll back, recovery plan, recovery path, revert plan, revert command,
        backout plan, undo plan, if it goes wrong, way back, back out,
        rollback *, * rollback, * rollback plan, reversion, reversao, plan de reversion,
        plano de reversao, retour arriere, ruckgangig, rucknahme, *ロールバック*, *切り戻し*, *回滚*, *回滾*,
        *回退方*, *롤백*, *откат*
    """,
    "resume": """
        resume, retry, how to resume, to resume, how to retry, retry note, resume *, * to resume, resumption *,
        how to continue, to continue, continuation prompt, restart instruction, *再開*, *恢复*, *재개*
    """,
    "next_actions": """
        next action, next safe action, next step, next, todo, to do, action item, follow up, remaining, pending,
        recommendation, continuation, up next, what next, what is next, whats next, what remain, what is left,
        whats left, outstanding, future work, action required, required action, human action pending, human action,
        owner action, user action, manual step, action needed, * action needed, * action required, backlog,
        recommended action, suggested action, in progress, work in progress, open work, open task, open thread,
        unfinished, unfinished work, start here, first action, immediate action, priorities, still open, next *,
        * next, * next step *, * next action *, * next task *, * next move, * next work, remaining *, * remaining,
        * remaining work, * follow up, follow up *, * followup, * todo, todo *, pending *, * still to do,
        * left to do, outstanding *, * action item, recommendation for *, * pending, * next session should *,
        * next agent should *, * to do next *, * need to be done, * need to happen, not yet done, not started,
        * not been completed, * still needed, * what to do, * to next agent, * for next agent, * for the next agent,
        * to the next agent, * where to pick up *, * where to start, * pick up here, * where to continue, future *,
        upcoming *, suggested next *, recommended next *, suggested task *, proposed task *, recommended task *,
        immediate priorities, immediate priority,
        current priorities, continue with, continue from, resume here, resume point, post merge *, after merge,
        siguiente, siguiente *, proximo, * que falta *, * o que falta *, * por hacer, * a fazer, * reste a faire,
        prochaine *, nachste *, offen, *剩余*, *剩餘*, *遗留*, *残り*, *다음*, *дальше*, proximo paso *,
        proximo passo *, * proximo paso, * proximo passo, siguiente paso *, proxima acao *, proxima acoe *,
        proxima accion *, proxima accione, siguiente accion, pendiente, pendente, pendencia *, * pendente,
        * pendiente, pendiente *, prochaine etape *, prochaine action *, a faire, reste a faire, etape suivante,
        nachste schritte *, nachster schritt *, nachste aufgabe *, offene aufgaben, prossimi passi, *次の*, *次に*,
        次回, *次回の*, *次アクション*, *次ステップ*, *残タスク*, *残作業*, *残課題*, *今後*, *未完了*, *下一步*,
        *后续*, *後續*, *待办*, *待辦*, *接下来*, *未完成*, *待完成*, *남은*, *할 일*, *следующ*
    """,
    "not_done": "not done, what was not done, not performed, not completed, what i did not do, not implemented",
    "boundaries": """
        boundary, boundaries, approval boundary, release boundary, out of scope, not in scope, non goal, limit,
        constraint, guardrail, do not, dont, do not touch, stop condition, forbidden, forbidden action, must not,
        restriction, hard rule, * constraint, * non goal, * out of scope, * not to do, do not *, * guardrail,
        fuera de alcance, fora de escopo, fora do escopo, restriccione, restricoe, hor perimetre, contrainte,
        einschrankungen, *制約*, *禁止*, *対象外*, *约束*, *不要*, 边界, *제약*
    """,
    "skipped_checks": """
        checks skipped, skipped check, skipped test, tests skipped, not run, not tested, not verified, untested,
        what i could not verify, could not verify, what i did not test, what was not tested,
        unverified, tests not run, checks not run, teste nao executado, 未実施, 未検証, 未验证
    """,
    "failed_checks": "failed test, failing test, test failure, failed check, failing check, tests failing",
    "evidence": """
        evidence, validation, verification, check, test, testing, checks run, tests run, test result, proof, qa,
        verified, validated, tested, build, lint, typecheck, ci, quality gate, gate, smoke, test plan, command run,
        what i checked, what i tested, what i verified,
        how tested, how to test, how to verify, how has this been tested, test command, tests passed, tests pass,
        validation *, * validation, verification *, * verification, * evidence, evidence *, * test, testing *,
        * testing, * test result *, test status, test summary, test output, test suite, test run, test *,
        tests performed, tests passing, * check, check result, build status, build result, lint status, lint result,
        ci status, gate status, gate decision, gate verdict,
        * gate result, proof *, * smoke, * verified, * verified *, * verification *, * check performed,
        * check run, * test run, * tested, * command run, command executed, verify, * test status, * build status,
        done criteria *, acceptance criteria *, acceptance, qa result, validacion, validacao, validacoe, verificacion,
        verificacao, evidencia, prueba, teste, verifikation, validierung, prufung, prufungen, nachweis, preuve,
        validacao *, validacion *, validacoe *, teste *, prueba *, verificacion *, verificacao *, *検証*, *テスト*,
        *動作確認*, *验证*, *驗證*, *测试*, *測試*, *验收*, *검증*, *테스트*, *проверк*, *тест*
    """,
    "changed": """
        changed, change, changed file, files changed, files modified, files touched, modified file, state change,
        what changed, changes made, file, files created, files added, files edited, files updated, touched file,
        uncommitted file, new file, modified, * file changed, * file modified, * file touched, * changed file,
        file changed *, file modified *, file created *, what changed *, key change, code change, cambio,
        archivo modificado, arquivo alterado, arquivo modificado, alteracoe, mudanca, fichier modifie, modification,
        anderungen, geanderte dateien, *変更*, *修改*, *改动*, *变更*, *變更*, *변경*, *изменени*
    """,
    "risks": """
        risk, residual risk, known issue, known limitation, limitation, caveat, gotcha, warning, concern, * risk,
        known problem, watchout, * known issue, known issue *, known gap, open issue, * limitation, * risque *,
        * riesgo, * risco, riesgo, risco, risque, risiko, risiken, risco regressoe, *リスク*, *懸念*, *注意*, *风险*,
        *風險*, *리스크*, *риск*
    """,
    "title": "title, task title, task name, subject, headline, pr title, titulo, titre, titel, タイトル, 标题, 제목",
    "task_id": """
        task id, kanban handle, ticket id, ticket, issue id, issue, issue number, issue ref, work item, story id,
        bead id, card id, タスクid, 任务id, 任务编号
    """,
    "task": """
        task, current task, active task, tarea, tarefa, tache, aufgabe, タスク, 任务, 任務, 当前任务, 작업, задача
    """,
    "goal": """
        goal, objective, current goal, current objective, active objective, active goal, primary objective, main goal,
        session objective, user goal, user request, session goal, task description, mission, purpose, current focus,
        focus, prompt preview, request, original task, intent, objetivo, objetivo actual, objetivo atual, objectif,
        objectif actuel, ziel, aktuelles ziel, 目的, 目標, 目标, 当前目标, 목표, цель, * objective, * objetivo
    """,
    "summary": """
        summary, claimed result, outcome, latest summary, result, tldr, executive summary, session summary,
        task summary, work summary, handoff summary, summary of change, overview, what was done, what i did,
        description, resumen, resumo, resultado, resultado entregue, resultat, zusammenfassung, ergebnis, 概要, 要約,
        サマリー, 結果, 摘要, 总结, 概述, 结果, 요약, 결과, итог
    """,
    "status": """
        status, current status, run status, overall status, final status, task status, handoff status, state,
        current state, verdict, execution status, project status, implementation status, status geral, estado general,
        项目状态, 发布状态, 部署状态, estado, estado actual, estado atual, status atual, situacao, statut, etat,
        etat actuel, stand, aktueller stand, ステータス, 状態, 現在の状態, 状态, 狀態, 当前状态, 상태, 현재 상태,
        статус, * acceptance status, * work status, * completion status
    """,
    "review_needed": "review needed, needs review, review required, requires review, needs human review",
    "owner": """
        owner, agent, agent name, current agent, last agent, current worker, assignee, author, from, from agent,
        worker, worker id, agent id, issuer, prepared by, written by, created by, responsable, responsavel, autor,
        auteur, agente, verantwortlich, 担当, 担当者, 作成者, 负责人, 作者, 담당, 작성자, автор
    """,
    "handed_off_at": """
        handoff time, handed off at, handoff date, handoff at, completed at, finished at, ended at, timestamp, ts,
        last updated, updated at, updated, last update, generated at, generated, prepared on, written, date,
        date time, time, at, issuance date, valid from, session date, completed on, observed at, created at, created,
        created date, fecha, data hora, ultima actualizacion, ultima atualizacao, datum, derniere mise a jour, 日時,
        日付, 更新日, 最終更新, 作成日, 日期, 时间, 更新时间, 最后更新, 날짜, 작성일, дата
    """,
    "declared_risk": "risk tier, risk level, declared risk, tier, nivel de riesgo, nivel de risco, 风险等级",
    "priority": """
        severity, priority, urgency, sev, incident severity, prioridad, severidad, prioridade, severidade, priorite,
        severite, prioritat, schweregrad, 優先度, 重要度, 緊急度, 优先级, 優先級, 严重程度, 우선순위, 심각도, приоритет
    """,
    "due": """
        due, deadline, due date, due by, due at, needed by, respond by, approve by, decision deadline, expires at,
        expires, fecha limite, plazo, prazo, echeance, date limite, frist, fallig, 期限, 締切, 締め切り, 截止,
        截止时间, 截止日期, 時限, 마감, 기한, 마감일, срок, дедлайн
    """,
    "risk_reason": "risk reason, reason for risk, risk rationale",
    "trace_id": "trace id, trace, chain id, correlation id",
    "run_id": "run id",
    "policy_version": "policy version",
    "artifacts": """
        artifact, artefact, deliverable, output, output file, artifact path, pr, pull request, pr url, entregable,
        entregavei, livrable, 成果物, 产出, 交付物, 산출물
    """,
    "workspace": """
        workspace, workspace path, worktree, worktree path, working directory, workdir, cwd, repo path, checkout,
        作業ディレクトリ, 工作目录
    """,
    "commit": """
        commit, commit sha, commit hash, head commit, last commit, latest commit, ending commit, head sha, head, sha,
        checkpoint sha, コミット, 提交, 커밋
    """,
    "branch": """
        branch, current branch, branch name, git branch, working branch, active branch, rama, branche, ブランチ, 分支,
        브랜치
    """,
    "pushed": "pushed",
    "links": "link, internal link, external link, system touched, links touched, system and links touched, url",
    "attachments": "attachment, log, log file, screenshot, source, reference, context used, evidence file",
    "scope": """
        scope, in scope, credential limit, credential scope, credential boundary, alcance, escopo, perimetre, umfang,
        スコープ, 范围, 범위
    """,
    "intended": """
        intended side effect, intended effect, intended action, intended, held action, proposed action,
        requested action, action awaiting approval, awaiting approval, pending approval, needs approval
    """,
    "performed": "performed side effect, performed effect, performed action, action performed, performed",
    "confirmation": "confirmation, confirmation id",
    "claimed_approvals": """
        approved by, approval, approver, human approval, approval state, approval status, signed off by, sign off,
        claimed approval, authorized by, authorised by, receipt decision, receipt tui decision, receipt decision *,
        receipt tui decision *, aprobado por, aprovado por, approuve par, genehmigt von, 承認, 承認者, 批准人, 승인
    """,
}

# Labels that only look like a field's. Their starred spellings are tried before any other.
LOOKALIKES = {
    # Shown, and not read: it no longer holds, or never did.
    "aside": """
        html comment, * resolved blocker *, * blocker resolved, * blocker cleared, * cleared blocker, * blocker fixed,
        * blocker removed, * previous blocker, * former blocker, * past blocker, * non blocking issue *,
        * non blocker, not blocked, * not a blocker, * no blocker, * 0 blocker *, * zero blocker *,
        * potential blocker, * resolved question *,
        * answered question, * question resolved, * question answered, * closed question, resolved, resolved issue,
        reproduction *, * to reproduce, before fix, before the fix, failed approache, failed attempt,
        what did not work, what didnt work, type of change, change type, *解決済*, *已解决*, *非阻塞*
    """,
    # Not a field itself, but it may hold fields.
    "plain": """
        next js *, next agent, next owner, next id, next version, test name, test file, test id, test number,
        test data, test user, test environment, new test, added test, test added, before action, after action,
        metadata, header, git, * blocking constraint *, * rule 3 blocking *, answer to *, * frequently asked *,
        common question, ответы на *, * частые вопросы, *よくある*, *だった*, *자주 묻는*
    """,
}

# Labels that guide the reader, and that a team can't add to.
GUIDES = {
    "id": "id, handoff id",
    "subject": """
        phase name, phase title, phase slug, feature, feature name,
        topic, session name, project name, project, name, phase, repo, repository,
        proyecto, projeto, projet, projekt, プロジェクト, 项目, 프로젝트
    """,
    "review_notes": "for reviewer, note for reviewer, note to reviewer, reviewer note, review focus, review note",
    "checklist": "checklist, * checklist *, definition of done, チェックリスト, 检查清单",
    "actions": "action, actions taken, tool call",
}

# The keys of an object or table row that describes one thing.
DETAILS = {
    "text": """
        text, check, title, description, question, action, command, cmd, name, test, task, step, item, summary, what,
        fact, constraint, gate, suite, blocker, issue, message, criterion, path, file, tool, label, claim
    """,
    "result": """
        result, status, outcome, verdict, conclusion, state, passed, pass, ok, success, pass fail, actual, observed,
        exit code, exit, rc, return code, resultado, estado, resultat, statut, ergebnis, 結果, 判定, 状態, 结果, 状态,
        결과, 상태, результат, статус
    """,
    "checked_by": "checked by, checker, verified by, verifier, by",
    "why": "reason, detail, note, why, comment, evidence, output",
    "preexisting": "preexisting, baseline",
    "expected": "expected, expect, expected result",
    "resolved": "resolved, done, completed, complete, answered, closed",
    "blocking": "blocking, is blocking",
    "how": "how, method, plan, command, step, procedure, strategy",
    "who": "who, owner, by, responsible",
    "by": "by, approver, approved by, identity, who, name, reviewer",
    "authority": "authority, role",
    "at": "at, time, timestamp, approved at, decided at, granted at, date, when",
    "expires_at": "expires at, expires, expiry, valid until, until, expiration",
    "action": "action, approved action, scope",
    "destination": "destination, recipient, to",
    "amount": "amount, limit, amount limit, max amount",
    "link": "link, url, approval link, link to the approval, ref",
    "action_class": "action class, class",
    "confirmation": "confirmation, confirmation id",
}
