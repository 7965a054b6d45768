"""Roles and credit lines in Chinese. The patterns read Simplified characters."""

from newslink.models.languages.roles import (
    NATIONALITY,
    ORGANIZATION,
    OTHER,
    PARTY,
    PERSON,
    PLACE,
    RoleForms,
)


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(sorted(words.split(), key=lambda word: (-len(word), word)))})"


# A country or a town has these. 上海教师 only says where someone is from.
_OFFICES = """
    总统 总理 首相 主席 国王 女王 王储 元首 天皇 埃米尔 苏丹 领袖 领导人 总督 特首 行政长官 国务卿
    国务委员 大臣 部长 外长 防长 财长 外相 财相 长官 大使 特使 代办 总领事 议长 议员 省长 市长 县长
    区长 州长 镇长 乡长 知事 书记 常委 司长 局长 厅长 处长 署长 检察长 秘书长 参谋长 司令 发言人
    顾问 助理 行长 代表 总监
"""
# A party's name before another office only says which side the holder is on.
_POSTS = """
    主席 总裁 党魁 党首 领袖 领导人 书记 秘书长 干事长 发言人 创始人 成员 委员 常委 代表
"""
_JOBS = f"""
    {_OFFICES} 董事长 董事 总裁 总监 总经理 经理 执行官 技术官 财务官 运营官 科学家 经济学家 专家
    创始人 创办人 合伙人 负责人 召集人 主任 主管 干事 理事 委员 委员长 成员 会长 理事长 院长 校长
    所长 馆长 园长 社长 厂长 站长 队长 组长 科长 团长 台长 党魁 党首 教授 讲师 教师 老师 研究员
    院士 学者 分析师 策略师 工程师 设计师 医师 医生 护士 律师 法官 检察官 督察 警司 民警 官员 专员
    总编辑 主编 记者 主持人 评论员 教练 主帅 球员 队员 前锋 门将 员工 职工 学生 博士生 研究生 政委
    指挥官 司令员 军官 副总 CEO CFO CTO COO
"""
# A role's own words hold none of these, which join or end phrases.
_NO_MODIFIERS = """
    的 在 与 对 向 同 跟 为 是 了 将 称 说 被 把 从 由 据 等 也 已 曾 并 而 但 于 以 到 给 让 该 其
    这 有 任命 担任 出任 会见 会晤 访问 表示 指出 认为 宣布 邀请 批评 支持 要求 感谢 欢迎 举行 召开
    采访 接见 拜会 陪同 派 请 (?<!临)时 后 前 原 兼
    当选 提名 起诉 制裁 逮捕 确认 回应 呼吁 候任 年 月 日
"""
_FORMER = "(?P<former>前任?|原|时任|已故)"
_MODIFIERS = rf"(?:(?!{_any_of(_NO_MODIFIERS)})\p{{Han}}|与(?=\p{{Han}}{{2,}}(?:部|学|政策)))"
_ENVOY = rf"(?:常?驻(?:[{PLACE}{ORGANIZATION}]|\p{{Han}}))?"
_ORDINAL = r"(?:第?[一二三四五六七八九十\d]+届)?"


def _role(nouns: str, most_modifiers: int) -> str:
    one = rf"{_ENVOY}{_MODIFIERS}{{0,{most_modifiers}}} ?{_any_of(nouns)}"
    return rf"{one}(?:[、兼]{one}){{0,3}}"


_JOB = _role(_JOBS, 10)
_HELD = (
    (ORGANIZATION, _JOB),
    (PARTY, _role(_POSTS, 4)),
    (f"[{PLACE}{NATIONALITY}]", _role(_OFFICES, 8)),
)
_NAMES = f"[{ORGANIZATION}{PARTY}{PLACE}{NATIONALITY}{OTHER}]"
_ALIAS = r"(?: ?[（(][^（()）\n]{1,30}[)）])?"
_ANOTHER = rf"(?:[、兼]{_ORDINAL}(?:前|原)?{_NAMES}{{1,3}}(?:前|原)?{_JOB})"
_HOLDS = (
    r"(?:现任|现为|现担任|担任|出任|就任|接任|当选为?|被任命为|获委任为|任|是|为"
    r"|(?P<former>曾任|曾担任|历任|曾是|曾为|原任|原为|利用担任))"
)
_PROPOSED = "(?<!提名|推荐|推举|建议|拟由|希望)"
_ENDS = r"(?=[，。；、,;）)\s]|$|后|以来|期间|一职|职务|时)"

_ROLES = (
    # 俄罗斯外长拉夫罗夫, and each of several in 中共中央政治局常委、国务院总理李强.
    *(
        rf"(?<={_FORMER}?{_NAMES}{{0,2}}(?<!驻)(?P<entity>{entity}){_ALIAS} ?的?{_FORMER}?"
        rf"(?P<role>{role}){_ANOTHER}{{{later}}} ?){PERSON}"
        for later in range(4)
        for entity, role in _HELD
    ),
    # 许昆林曾任上海市副市长.
    *(
        rf"{_PROPOSED}{PERSON}{_ALIAS}(?:，?今年\d+岁)?"
        rf"(?:[，,]?(?:目前|此前|日前|已)?{_HOLDS}|(?<=(?:^|[。\n]){PERSON})，){_ORDINAL}"
        rf"(?:{_NAMES}{{1,3}}{_JOB}[、，兼]){{{earlier}}}{_NAMES}{{0,2}}"
        rf"(?P<entity>{entity})的?{_FORMER}?(?P<role>{role}){_ENDS}(?!\s?{PERSON})"
        for earlier in range(3)
        for entity, role in _HELD
    ),
)

_CREDITED = _any_of(
    "记者 通讯员 实习生 编辑 责编 作者 撰文 撰稿 摄影 摄像 审核 审校 校对 监制 制片人 策划 统筹"
    " 主编 编译 制图 执笔 文 图"
)
_LIST = rf"[ \u3000、，,]*(?:{PERSON}[ \u3000、，,]*){{0,10}}"
_CREDIT = (
    rf"(?<={_CREDITED} ?[：:/／丨|｜]{_LIST}){PERSON}"
    rf"|(?<={_CREDITED}(?<!文|图){_LIST}){PERSON}(?={_LIST}(?:[）)】\n]|$|报道|摄|{_CREDITED}))"
    rf"|{PERSON} ?[/／]?(?:摄|文|图)(?!\p{{Han}})"
)

ROLE_FORMS = RoleForms(roles=_ROLES, credit=_CREDIT)
