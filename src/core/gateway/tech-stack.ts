import { sortUnique } from '../base/lists';

type StackArea = 'backend' | 'frontend' | 'testing' | 'delivery';

/** The languages and frameworks used in one directory. */
export type TechStack = { directory: string; languages: string[] } & Record<StackArea, string[]>;

const LANGUAGES: Record<string, string> = {
  'package.json': 'JavaScript',
  'tsconfig.json': 'TypeScript',
  'pyproject.toml': 'Python',
  'requirements.txt': 'Python',
  'go.mod': 'Go',
  'Cargo.toml': 'Rust',
  'pom.xml': 'Java',
  'build.gradle': 'Java',
  'build.gradle.kts': 'Kotlin',
  Gemfile: 'Ruby',
  'composer.json': 'PHP',
};

/** Package names as they appear in manifests. Only these names reach a prompt, never a manifest's text. */
const PACKAGES: Record<Exclude<StackArea, 'delivery'>, string> = {
  backend:
    'express fastify koa hono nestjs prisma django flask fastapi sqlalchemy gin-gonic gorm axum actix-web tokio spring-boot rails laravel pg psycopg2 mysql2 mongoose redis',
  frontend: 'react preact vue svelte angular next nuxt astro solid-js tailwindcss vite',
  testing: 'jest vitest mocha playwright cypress pytest testify junit rspec phpunit',
};

const DELIVERY: Record<string, string> = {
  Dockerfile: 'Docker',
  'compose.yaml': 'Docker Compose',
  'docker-compose.yml': 'Docker Compose',
  '.github/workflows': 'GitHub Actions',
  '.gitlab-ci.yml': 'GitLab CI',
  'main.tf': 'Terraform',
};

/** `readFile` returns the text of a path relative to `directory`, or undefined if it does not exist. */
export function detectTechStack(directory: string, readFile: (path: string) => string | undefined): TechStack {
  const detectByFiles = (names: Record<string, string>): string[] =>
    sortUnique(Object.entries(names).flatMap(([path, name]) => (readFile(path) === undefined ? [] : name)));
  const manifests = Object.keys(LANGUAGES).map((file) => readFile(file) ?? '');
  // A name must start a line or follow a quote or a slash, so that "the next step" in a description does not match.
  const isInManifest = (name: string): boolean =>
    manifests.some((text) => new RegExp(`(^\\s*|["'/@>:])${name}(["'/<>=~[:-]|\\s+[=v]|\\s*$)`, 'im').test(text));
  const detectPackages = (area: keyof typeof PACKAGES): string[] => PACKAGES[area].split(' ').filter(isInManifest);
  const languages = detectByFiles(LANGUAGES);
  return {
    directory,
    languages: languages.filter((name) => name !== 'JavaScript' || !languages.includes('TypeScript')),
    backend: detectPackages('backend'),
    frontend: detectPackages('frontend'),
    testing: detectPackages('testing'),
    delivery: detectByFiles(DELIVERY),
  };
}

const AREAS_BY_ROLE: Record<string, StackArea[]> = {
  architect: ['backend', 'frontend', 'delivery'],
  dev: ['backend', 'testing'],
  frontend: ['frontend', 'testing'],
  reviewer: ['backend', 'frontend', 'testing'],
  qa: ['testing'],
  devops: ['delivery'],
};

/** Returns one line per directory, with the technologies that are relevant to `role`. */
export function describeTechStacks(stacks: TechStack[], role: string): string[] {
  return stacks.flatMap((stack) => {
    const names = [...stack.languages, ...(AREAS_BY_ROLE[role] ?? []).flatMap((area) => stack[area])];
    return names.length > 0 ? `${stack.directory}/: ${names.join(', ')}` : [];
  });
}
