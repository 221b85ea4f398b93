#!/usr/bin/env bash
# Installs onert and runs it. Arguments go on to `verify`.
name=onert
source "$(dirname "$0")/common.bash"
install -e '.[onert]'

verify onert --dtype={bool,i8,i32,f32} --sample 8000 --timeout 10
exit $status
