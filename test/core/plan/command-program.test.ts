import assert from 'node:assert/strict';
import { isDependencyFile } from '../../../src/core/project/setup';
import { getCommandProgram } from '../../../src/core/plan/command-program';
import type { ShellCommand } from '../../../src/core/plan/plan';

describe('getCommandProgram', () => {
  const cases: [command: ShellCommand, expected: string | undefined][] = [
    [['pnpm', 'run', 'test'], 'pnpm'],
    ['  npm test && other', 'npm'],
    [`CI=1 NAME='a b' OTHER="$HOME" ./gradlew test`, './gradlew'],
    ['"my tools/check" --all', 'my tools/check'],
    ['make;true', 'make'],
    ['cd "my web" && npm test', 'npm'],
    ['cd api && .venv/bin/python -m pytest', undefined],
    ['cd web; npm test', undefined],
    ['PATH=bin:$PATH check', undefined],
    ['NAME=$(a b) check', undefined],
    ['$PYTHON -m pytest', undefined],
    ['python$VERSION -m pytest', undefined],
    ['optional || true', undefined],
    ['check () { true; }; check', undefined],
    ['', undefined],
  ];
  for (const [command, expected] of cases)
    it(`returns ${expected} for ${JSON.stringify(command)}`, () => assert.equal(getCommandProgram(command), expected));
});

describe('isDependencyFile', () => {
  it('matches manifests, lockfiles and package manager configs at any depth', () => {
    const paths = `package.json web/package-lock.json pnpm-workspace.yaml a/.npmrc patches/a@1.patch bun.lockb
      api/pyproject.toml requirements-dev.txt requirements/test.txt go.work a/Cargo.toml pom.xml app/build.gradle.kts
      gradle/libs.versions.toml Gemfile`.split(/\s+/);
    assert.deepEqual(paths.filter(isDependencyFile), paths);
  });

  it('does not match sources or documentation', () => {
    assert.deepEqual(['src/package.ts', 'my-package.json', 'requirements.md', 'a.patch'].filter(isDependencyFile), []);
  });
});
