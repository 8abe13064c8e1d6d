import json
import shlex
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from receipt_tui.text.secrets import MASK, mask_secrets

COMMANDS = """
mysql -u root -p{} shop
mysql -e "SELECT 1; SELECT 2" -p{}
/usr/bin/mysqldump -h db -p{} shop > dump.sql
mariadb-dump --password={} shop
mysqladmin -u root password {}
curl -u admin:{} https://example.com
curl -fsSu admin:{} https://example.com
curl --user=admin:{} https://example.com
curl -uadmin:{} https://example.com
http -a admin:{} example.com
wget --http-password {} https://example.com
sshpass -p {} ssh -p 2222 deploy@web1
sshpass -p{} scp a web1:
SSHPASS={} sshpass -e ssh web1
docker login -u ci -p {} example.com
helm registry login example.com --password {}
az login --service-principal -u app -p {}
echo {} | docker login --password-stdin
echo {} | sudo -S reboot
redis-cli -h cache -a {} ping
redis-cli AUTH {}
REDISCLI_AUTH={} redis-cli
MYSQL_PWD={} mysql
PGPASSWORD={} psql
export DB_PASS={}
mongosh -u app -p {} shop
sqlcmd -S db -U sa -P {}
ldapsearch -D cn=admin -w {}
smbclient //files/share -U ana%{}
htpasswd -b users ana {}
openssl pkcs12 -export -passout pass:{} -in cert.pem
keytool -list -storepass {}
unzip -P {} files.zip
7z x -p{} files.7z
twine upload -u ana -p {} dist/x.whl
vault login {}
rabbitmqctl add_user app {}
gh secret set DEPLOY_KEY --body {}
kubectl create secret generic db --from-literal=password={}
aws configure set aws_secret_access_key {}
aws rds modify-db-instance --master-user-password {}
kubectl create secret generic db --from-literal=dsn={}
docker login --password-stdin example.com <<< {}
mc alias set store https://example.com admin {}
curl -b session={} https://example.com
curl https://example.com/?api_key={}
helm upgrade db chart --set auth.rootPassword={}
""".strip().splitlines()
PASSWORDS = ["hunter2", "swordfish", "secret", "Tr0ub4dor.3", "p@ss:w0rd!", "1234", "pa$$word", "пароль"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_password_is_masked_by_its_place_and_nothing_else_is(command):
    masked = command.format(MASK)
    assert mask_secrets(masked) == masked
    for password in PASSWORDS:
        assert mask_secrets(command.format(password)) == masked
        for frame in ("cd x && {} ; ls", "ssh web1 '{}'", "I ran `{}` twice.", "one\n{}\ntwo"):
            assert mask_secrets(frame.format(command.format(password))) == frame.format(masked)
    assert mask_secrets(json.dumps({"run": command.format("hunter2")})) == json.dumps({"run": masked})


@pytest.mark.parametrize(
    "command",
    [
        "mysql -p'{}' shop",
        'sshpass -p "{}" ssh web1',
        "curl -u 'admin:{}' https://example.com",
        "PGPASSWORD='{}' psql",
        """ssh web1 "mysql -p'{}' shop\"""",
        """psql -c "ALTER ROLE app PASSWORD '{}'\"""",
        """mysql -e "CREATE USER app IDENTIFIED BY '{}'\"""",
        "docker login \\\n  -u ci \\\n  -p '{}'",
    ],
)
@pytest.mark.parametrize(
    "password", ["hunter2", "correct horse battery", "a;b&c|d>(e)", "salt & pepper; 2 > 1"]
)
def test_a_quoted_password_is_masked_whole(command, password):
    assert mask_secrets(command.format(password)) == command.format(MASK)


@pytest.mark.parametrize(
    "command", [*(each.replace("{}", "'{}'") for each in COMMANDS), "curl -u 'admin:{}' x"]
)
@pytest.mark.parametrize("spelling", ["""'"'"'""", r"'\''"])
def test_a_quoted_password_is_masked_in_a_script_that_is_itself_quoted(command, spelling):
    def joined(password):
        return shlex.join(["sh", "-c", command.format(password)]).replace("""'"'"'""", spelling)

    for password in ("hunter2", "two words"):
        assert mask_secrets(joined(password)) == joined(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "ssh web1 uptime; mysql -p'{}' shop",
        "sshpass -p '{}' ssh web1",
        "docker exec db mysql -p'{}' shop 2>&1 | tail",
        """bash -c "mysql -p'{}' shop\"""",
        "echo '{}' | docker login --password-stdin",
        "cd $(mktemp -d) && mysql -p'{}' shop",
        "# Notes\n\nI ran `ls` and `mysql -p'{}' shop` twice.",
        "cat > a.txt <<EOF\nit's here\nEOF\nmysql -p'{}' shop",
        'cat <<-\'A\' <<B\n\t"\n\tA\n$(date)\nB\nif true; then PGPASSWORD="{}" psql; fi',
        "git commit -m \"$(cat <<'EOF'\nDon't round\nEOF\n)\" && curl -u 'admin:{}' https://example.com",
        "cat > a.txt <<EOF\n" + "a long file\n" * 9_000 + "EOF\nmysql -p'{}' shop",
        "psql <<EOF\nALTER ROLE $USER PASSWORD '{}';\nEOF",
        "cat > job.sh <<'EOF'\n# Don't edit\necho start\nmysql -p'{}' shop\nEOF",
        shlex.join(["sh", "-c", "cat <<'EOF'\nit's\nEOF\nmysql -p'{}' shop"]),
        shlex.join(["ssh", "web1", 'psql <<\'EOF\'\nALTER ROLE app PASSWORD "";\nEOF\nPGPASSWORD="{}" psql']),
        "ssh web1 \"cat <<EOF\nit's\nEOF\nmysql -p'{}' shop\"",
        "mysql <<EOF -p'{}'\nSELECT 1\nEOF",
        "docker login --password-stdin example.com <<< '{}'",
        "# Don't ask again\nmysql -p'{}' shop",
        "mysql -h \"$(cat host)\" -p'{}' shop",
        "rows=\"$(mysql -p'{}' shop)\"",
        "grep \"a \\\"b\\\"\" $'c\\n'; mysql -p'{}' shop",
        "I ran this (twice):\n\n```sh\ncat <<EOF\nhello\nEOF\nmysql -p'{}' shop\n```\n",
    ],
    ids=lambda text: text[:40],
)
@pytest.mark.parametrize("password", ["two words", "salt & pepper; 2 > 1"])
def test_what_stands_around_a_quoted_password_does_not_bare_it(text, password):
    assert mask_secrets(text.format(password)) == text.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "ssh web1 mysql -p'{}'",
        "/usr/bin/ssh 2>&1 web1 $(true; true) mysql -p'{}'",
        """ssh jump ssh web1 "mysql -p'{}'\"""",
        "watch mysql -p'{}'",
        "cat <<EOF\nEOF\nssh web1 mysql -p'{}'",
        "xargs sh -c <<'EOF'\nmysql\\ -p'{}'\nEOF",
        "sh -c \"true '$(cat <<'EOF'\nmysql -p'{}'\nEOF\n)'\"",
        "echo '{}' | sudo -S bash",
        "adb shell tool --password '{}'",
        "sh -c mysql\\ -p'{}'",
        "echo mysql -p'{}' > job.sh",
        "echo '{}' | sh # --password-stdin",
        "PASSWORD='{}'; eval $PASSWORD",
        """PASSWORD='{}'; bash -c "$PASSWORD\"""",
    ],
)
@pytest.mark.parametrize("password", ["a;reboot", "a b; reboot now"])
def test_quoted_text_that_is_read_again_stays_visible(text, password):
    assert "reboot" in mask_secrets(text.format(password))


@pytest.mark.parametrize(
    ("command", "password"),
    [
        ("curl -H 'X-API-Key: {}' https://example.com", "hunter2"),
        ('curl --header "PRIVATE-TOKEN: {}" https://example.com', "hunter2"),
        ("curl -H 'Cookie: session={}' https://example.com", "hunter2"),
        ("curl -u {} https://example.com", "key-4f9a1c2e77b0:"),
        ("mysql -p{} shop", "/Xk3+a9Q"),
        ("mysql -p{} shop", "-Xk3a9Q"),
        ("sshpass -p {} ssh web1", "Xk3a9Q-"),
    ],
)
def test_keys_in_headers_and_passwords_that_look_like_paths_or_options(command, password):
    assert mask_secrets(command.format(password)) == command.format(MASK)


def test_a_command_as_a_json_list_is_masked():
    assert "hunter2" not in mask_secrets(json.dumps(["sshpass", "-p", "hunter2", "ssh", "web1"]))


@pytest.mark.parametrize(
    "text",
    [
        "mysql -u root -p shop",
        "mysql --password='[mas…",
        "mysql -P3306 --protocol=tcp",
        'mysql -p"$DB_PASSWORD" shop',
        "mysql shop && mkdir -pv build",
        "docker run -p 8080:80 mysql:8",
        "docker login -u ci --password-stdin",
        "curl -u admin https://example.com",
        "curl -u admin:$TOKEN https://example.com",
        "sshpass -e ssh -p 2222 web1",
        "psql -p 5432 --no-password shop",
        "redis-cli -p 6379 ping",
        "Use the --password option or the --token flag.",
        "ansible-playbook --ask-pass site.yml",
        "docker build --secret id=npm .",
        "DB_PASS=/run/secrets/db ./start",
        "curl -H 'Idempotency-Key: order-17' -H \"X-API-Key: $KEY\" -b cookies.txt https://example.com",
        "restic --password-file /etc/restic/pass",
    ],
)
def test_what_is_no_password_is_left(text):
    assert mask_secrets(text) == text


PIECES = [
    "mysql -p",
    "curl -u 'a:",
    "PGPASSWORD=",
    "'",
    "'",
    '"',
    "\\",
    " ",
    ";",
    "$(",
    ")",
    "`",
    "\n",
    " #",
    "x",
    "<<E\n",
    "<<'E'\n",
    "\nE\n",
    "; bash <<E\n",
    "; bash <<'E'\n",
    "${x:-",
    "}",
    "; bash -c '",
    "; bash -c 'true <<E\n",
    '; bash -c "true <<E\n',
    """'"'"'""",
]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=4),
    st.lists(st.sampled_from(PIECES), max_size=3),
    st.sampled_from(["'", '"', """'"'"'""", r"'\''"]),
    st.sampled_from(["", "a b", "`", "\\", ")", "$(marker)"]),
)
def test_the_mask_hides_no_command_that_bash_would_run(before, after, quote, word):
    text = f"true {''.join(before)} mysql -p{quote}{word}; marker; {word}{quote}{''.join(after)}"
    if "marker" not in mask_secrets(text):
        set_up = 'PATH=/nonexistent; marker() { echo RAN >&3; }; export -f marker; bash() { $BASH "$@"; }'
        script = f"{set_up}; exec 3>&1\n{text}"
        assert b"RAN" not in subprocess.run(["bash", "-c", script], capture_output=True).stdout
