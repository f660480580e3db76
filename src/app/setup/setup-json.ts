import type { TestRun } from '../../core/project/related-tests';
import type { DoctorCheck } from './doctor';
import type { initProject } from './init';

// The public JSON format of `init`, `doctor` and `test`. Scripts read these keys, so no internal type may appear in an output type.

interface InitResultJson {
  written: string[];
  kept: string[];
}

export function serializeInitResult(result: ReturnType<typeof initProject>): InitResultJson {
  return {
    written: result.writtenFiles,
    kept: result.preservedFiles,
  };
}

interface DoctorCheckJson {
  name: string;
  status: 'ok' | 'warning' | 'error';
  detail: string;
}

export function serializeDoctorCheck(check: DoctorCheck): DoctorCheckJson {
  return {
    name: check.name,
    status: check.status,
    detail: check.detail,
  };
}

interface TestResultJson {
  command: string | string[];
  why: string;
  exitCode?: number;
}

/** `exitCode` is undefined in a dry run. */
export function serializeTestResult(testRun: TestRun, exitCode: number | undefined): TestResultJson {
  return {
    command: testRun.command,
    why: testRun.reason,
    exitCode,
  };
}
