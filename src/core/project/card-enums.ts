export const CARD_STATUSES = [
  'todo',
  'doing',
  'review',
  'test',
  'done',
  'accepted',
  'returned',
  'blocked',
  'cancelled',
] as const;
export type CardStatus = (typeof CARD_STATUSES)[number];

/** The first label is the display label. The rest are aliases in English, Spanish, Portuguese and Chinese. */
const STATUS_LABELS: Record<CardStatus, string[]> = {
  todo: ['To do', 'Pendiente de inicio', 'Pendiente', 'A fazer', 'Pendente', 'Pendente de início', '待开始'],
  doing: ['In progress', 'En curso', 'En progreso', 'Em andamento', 'Em curso', 'Em progresso', '进行中'],
  review: ['In review', 'En revisión', 'Em revisão', '审查中'],
  test: ['In test', 'Testing', 'En prueba', 'En pruebas', 'Em teste', 'Em testes', '测试中'],
  done: ['Done', 'Completed', 'Completado', 'Concluído', '已完成'],
  accepted: ['Accepted', 'Aceptado', 'Aceito', 'Aceite', '已验收'],
  returned: [
    'Changes Requested',
    'Returned',
    'Cambios solicitados',
    'Alterações Solicitadas',
    'Devuelto',
    'Devolvido',
    '已退回',
  ],
  blocked: ['Blocked', 'Bloqueado', '已阻塞'],
  cancelled: ['Cancelled', 'Canceled', 'Cancelado', '已取消'],
};

/** The role of the human user. Every other role belongs to an agent. */
export const USER_ROLE = 'person';

/**
 * The built-in roles and their other names. These include the names used by FY-Flow, another task board whose files
 * Batuta can import.
 */
export const DEFAULT_ROLE_ALIASES: Record<string, string[]> = {
  pm: [
    'Manager',
    'Project manager',
    'Gerente',
    'Gerente de proyecto',
    'Gerente de projeto',
    'Gerente Yan',
    '严经理',
    '项目经理',
  ],
  architect: ['Arquitecto', 'Arquiteto', 'Arquitecto Qian', '钱架构', '架构师'],
  dev: ['Developer', 'Desarrollador', 'Desenvolvedor', 'Desarrollador Li', '李开发', '开发'],
  frontend: [
    'Desarrollador frontend',
    'Desenvolvedor frontend',
    'Desarrollador frontend Ma',
    '马前端',
    '前端开发',
    '前端',
  ],
  reviewer: ['Revisor', 'Revisor Zhou', '周审查', '审查'],
  qa: ['Tester', 'Probador', 'Testador', 'Probador Zhang', '章测试', '测试'],
  docs: ['Writer', 'Documentador', 'Documentador Li', '李文通', '文档'],
  devops: ['Ops', 'Administrador', 'Operaciones', 'Operações', 'Administrador Lü', '吕改特', '运维'],
  [USER_ROLE]: ['User', 'Human', 'Usuario', 'Humano', 'Persona', 'Pessoa', '用户'],
};

/** Each card type by its stored letter, with its name and its default owner role. */
export const CARD_TYPES = {
  A: { name: 'code', owner: 'dev' },
  B: { name: 'architecture', owner: 'architect' },
  C: { name: 'docs', owner: 'docs' },
  D: { name: 'ops', owner: 'devops' },
  E: { name: 'manual', owner: USER_ROLE },
  F: { name: 'summary', owner: 'pm' },
  G: { name: 'environment', owner: 'devops' },
} as const;
export type CardType = keyof typeof CARD_TYPES;

/** Lower-cases `text` and removes accents, whitespace and punctuation, for comparison. */
export function normalizeLabel(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

export function getStatusLabel(status: CardStatus): string {
  return STATUS_LABELS[status][0] ?? status;
}

export function isFinalStatus(status: CardStatus): boolean {
  return status === 'accepted' || status === 'cancelled';
}

function findKeyByAlias<K extends string>(aliasesByKey: Record<K, string[]>, normalizedText: string): K | undefined {
  return (Object.keys(aliasesByKey) as K[]).find((key) =>
    [key, ...aliasesByKey[key]].some((name) => normalizeLabel(name) === normalizedText),
  );
}

export function parseCardStatus(text: string): CardStatus | undefined {
  return findKeyByAlias(STATUS_LABELS, normalizeLabel(text));
}

/** Returns the role whose name or alias is `text`. Also accepts FY-Flow's forms `flow-dev` and `dev_user_1`. */
export function parseRole(text: string, roles: Record<string, string[]>): string | undefined {
  return (
    findKeyByAlias(roles, normalizeLabel(text)) ??
    findKeyByAlias(roles, normalizeLabel(text.trim().replace(/^@?flow-|_user(_\d+)?$/gi, '')))
  );
}

export function parseCardType(text: string): CardType | undefined {
  return (Object.keys(CARD_TYPES) as CardType[]).find((type) =>
    [type.toLowerCase(), CARD_TYPES[type].name].includes(normalizeLabel(text)),
  );
}
